#include "record/events/list.h"

#include "format/descriptor.h"
#include "record/bpf/program.h"
#include "record/events/pmu.h"
#include "record/probe/temporary.h"

#include <sys/ioctl.h>

static void close_descriptor(void *element)
{
	struct event_descriptor *descriptor = element;

	clear_fd(&descriptor->fd);
}

GArray *event_descriptors_create(void)
{
	GArray *descriptors = g_array_new(FALSE, FALSE, sizeof(struct event_descriptor));

	g_array_set_clear_func(descriptors, close_descriptor);
	return descriptors;
}

struct live_event *live_event_create(uint32_t type, uint64_t config, const char *name)
{
	struct live_event *event = g_new0(struct live_event, 1);

	event->attr.type = type;
	event->attr.config = config;
	event->name = g_strdup(name);
	event->leader = event;
	event->scale = 1;
	event->descriptors = event_descriptors_create();
	return event;
}

void live_event_destroy(struct live_event *event)
{
	if (!event)
		return;
	g_array_unref(event->descriptors);
	g_free(event->name);
	g_free(event->group_name);
	g_free(event->filter);
	g_free(event->tracepoint);
	g_free(event->payload_type);
	g_free(event->unit);
	g_free(event);
}

void live_event_rename(struct live_event *event, char *name)
{
	g_free(event->name);
	event->name = name;
}

const struct target_cgroup *live_event_cgroup(const struct live_event *event, const struct target *target)
{
	return event->is_side_band ? NULL : target_cgroup_for(target, event->leader->position);
}

struct event_list *event_list_create(void)
{
	struct event_list *list = g_new0(struct event_list, 1);

	list->events = g_ptr_array_new_with_free_func((GDestroyNotify)live_event_destroy);
	list->programs = g_ptr_array_new_with_free_func((GDestroyNotify)user_program_destroy);
	list->probes = g_ptr_array_new_with_free_func((GDestroyNotify)temporary_probe_destroy);
	return list;
}

void event_list_destroy(struct event_list *list)
{
	if (!list)
		return;
	g_ptr_array_unref(list->programs);
	g_ptr_array_unref(list->events);
	g_ptr_array_unref(list->probes);
	g_clear_pointer(&list->pmus, g_ptr_array_unref);
	g_free(list);
}

const GPtrArray *event_list_pmus(struct event_list *list)
{
	if (!list->pmus)
		list->pmus = pmus_read();
	return list->pmus;
}

struct live_event *event_list_add(struct event_list *list, uint32_t type, uint64_t config, const char *name)
{
	struct live_event *event = live_event_create(type, config, name);

	event->position = list->next_position++;
	g_ptr_array_add(list->events, event);
	return event;
}

struct live_event *event_list_add_side_band(struct event_list *list)
{
	struct live_event *event = event_list_add(list, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, "dummy:u");

	event->is_side_band = true;
	event->attr.exclude_kernel = event->attr.exclude_hv = event->terms.has_privilege = true;
	return event;
}

void event_list_close(struct event_list *list)
{
	for (size_t i = 0; i < list->events->len; i++)
		g_array_set_size(event_list_at(list, i)->descriptors, 0);
	list->started = false;
}

/* Members are left enabled, so they follow their leader. */
static void control(const struct live_event *event, unsigned long request)
{
	for (size_t i = 0; event->leader == event && i < event->descriptors->len; i++)
		ioctl(live_event_descriptor(event, i)->fd, request, 0);
}

void event_list_enable_side_band(struct event_list *list)
{
	for (size_t i = 0; i < list->events->len; i++) {
		const struct live_event *event = event_list_at(list, i);

		if (event->is_side_band && !event->attr.enable_on_exec)
			control(event, PERF_EVENT_IOC_ENABLE);
	}
}

bool event_list_enable(struct event_list *list, GError **error)
{
	for (size_t i = 0; i < list->events->len; i++) {
		const struct live_event *event = event_list_at(list, i);

		if (!event->is_side_band && (list->started || !event->attr.enable_on_exec))
			control(event, PERF_EVENT_IOC_ENABLE);
	}
	list->started = true;
	for (size_t i = 0; i < list->programs->len; i++)
		if (!user_program_start(list->programs->pdata[i], error))
			return false;
	return true;
}

void event_list_disable(struct event_list *list)
{
	for (size_t i = 0; i < list->programs->len; i++)
		user_program_stop(list->programs->pdata[i]);
	for (size_t i = 0; i < list->events->len; i++)
		if (!event_list_at(list, i)->is_side_band)
			control(event_list_at(list, i), PERF_EVENT_IOC_DISABLE);
}

uint64_t live_event_read_lost(const struct live_event *event, const struct event_descriptor *descriptor)
{
	uint64_t format = event->attr.read_format;
	/* A group's read gives the leader first, so only the leader has to be asked. */
	bool whole_group = format & PERF_FORMAT_GROUP;
	size_t lost_at = whole_group + 1 +
			 __builtin_popcountll(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
							PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID));
	uint64_t words[2048]; /* the kernel limits a group's read to 16 KB */

	if (!(format & PERF_FORMAT_LOST) || (whole_group && event->leader != event))
		return 0;
	if (read(descriptor->fd, words, sizeof(words)) < (ssize_t)((lost_at + 1) * sizeof(*words)))
		return 0;
	return words[lost_at];
}
