/* Opens a list's events on a target. */
#include "record/events/list.h"

#include "common/cli/attr_text.h"
#include "common/cli/message.h"
#include "format/descriptor.h"
#include "record/events/fallback.h"
#include "record/events/pmu.h"
#include "record/events/refusal.h"
#include "record/events/syscall.h"
#include "record/events/tracefs.h"
#include "record/target/privilege.h"

#include <sys/ioctl.h>

struct opener {
	struct event_list *list;
	const struct target *target;
};

static bool has_cpu(const GArray *cpus, unsigned cpu)
{
	for (size_t i = 0; i < cpus->len; i++)
		if (g_array_index(cpus, unsigned, i) == cpu)
			return true;
	return false;
}

/* Where a leader opens (int); -1 follows a task on any CPU, which a ring that is inherited cannot. */
static GArray *choose_cpus(const struct opener *opener, const struct live_event *event)
{
	const struct target *target = opener->target;
	/* A process that is sampled on one CPU may have mapped its files on another. */
	g_autoptr(GArray) online = event->is_side_band && target->cpus_chosen ? online_cpus(NULL) : NULL;
	const GArray *wanted = online ?: target->cpus;
	GArray *cpus = g_array_new(FALSE, FALSE, sizeof(int));

	if (opener->list->counting && target->kind != TARGET_CPUS && !target->cpus_chosen && !event->all_tasks)
		return g_array_append_vals(cpus, &(int){ -1 }, 1);
	for (size_t i = 0; i < wanted->len; i++)
		if (!event->pmu || !event->pmu->cpus || has_cpu(event->pmu->cpus, g_array_index(wanted, unsigned, i)))
			g_array_append_vals(cpus, &g_array_index(wanted, unsigned, i), 1);
	return cpus;
}

/* The descriptors to open, each with its leader's in `fd`. */
static GArray *plan(const struct opener *opener, const struct live_event *event)
{
	GArray *places = g_array_new(FALSE, FALSE, sizeof(struct event_descriptor));
	const GArray *threads = opener->target->threads;

	if (event->leader != event)
		return g_array_append_vals(places, event->leader->descriptors->data, event->leader->descriptors->len);

	g_autoptr(GArray) cpus = choose_cpus(opener, event);

	for (size_t thread = 0; thread < (event->all_tasks ? 1 : threads->len); thread++) {
		pid_t tid = event->all_tasks ? -1 : g_array_index(threads, struct target_thread, thread).tid;

		for (size_t i = 0; i < cpus->len; i++)
			g_array_append_vals(places, &(struct event_descriptor){ -1, g_array_index(cpus, int, i), tid },
					    1);
	}
	return places;
}

static void show_attr(const struct live_event *event)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct event shown = { 0 };

	memcpy(shown.attr_bytes, event->attr_bytes, sizeof(shown.attr_bytes));
	attr_describe(text, NULL, &shown);
	say("opening '%s'%s", event->name, text->str);
}

static int try_open(const struct opener *opener, struct live_event *event, const struct event_descriptor *place)
{
	const struct target_cgroup *cgroup = live_event_cgroup(event, opener->target);

	/* A kernel accepts an attr longer than its own while the rest is zero. */
	event->attr.size = sizeof(event->attr_bytes);
	if (opener->list->verbosity > 1 && !event->descriptors->len)
		show_attr(event);
	return event_syscall_open(&event->attr, cgroup ? cgroup->fd : place->tid, place->cpu, place->fd,
				  cgroup ? PERF_FLAG_PID_CGROUP : 0);
}

/* On failure, errno is that of the last attempt. */
static int open_with_fallbacks(const struct opener *opener, struct live_event *event,
			       const struct event_descriptor *place)
{
	for (;;) {
		bool inherited = event->attr.inherit;
		int fd = try_open(opener, event, place), cause = errno;

		if (fd >= 0)
			return fd;
		if (cause == EMFILE && limit_raise(RLIMIT_NOFILE))
			continue;

		const char *change = event->descriptors->len ? NULL : fallback_apply(event, cause, opener->list);

		errno = cause;
		if (!change)
			return -1;
		if (inherited && !event->attr.inherit && place->tid != -1)
			say("'%s' leaves out children and new threads: %s; -a has them", event->name, change);
		else if (opener->list->verbosity)
			say("'%s': %s: %s", event->name, g_strerror(cause), change);
	}
}

static bool refuse_filter(const struct live_event *event, GError **error)
{
	g_autofree char *format = tracepoint_read(event->tracepoint, "format");
	g_autoptr(GRegex) field = g_regex_new("field:[^;]*?(\\w+)(\\[[^;]*\\])?;", G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autoptr(GString) fields = g_string_new(NULL);

	for (g_regex_match(field, format ?: "", 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *name = g_match_info_fetch(match, 1);

		g_string_append_printf(fields, " %s", name);
	}
	return fail(error, "the kernel refuses the filter '%s'; the fields of %s are:%s", event->filter,
		    event->tracepoint, fields->str);
}

static bool adopt(struct live_event *event, struct event_descriptor descriptor, GError **error)
{
	bool has_id = ioctl(descriptor.fd, PERF_EVENT_IOC_ID, &descriptor.id) == 0;

	g_array_append_val(event->descriptors, descriptor);
	if (!has_id)
		return fail_errno(error, "cannot identify '%s'", event->name);
	if (event->filter && ioctl(descriptor.fd, PERF_EVENT_IOC_SET_FILTER, event->filter) < 0)
		return refuse_filter(event, error);
	return true;
}

/* Make @event lead what remains of its group after it, or with @alone, nothing. */
static void promote(const struct opener *opener, size_t index, const struct live_event *old_leader, bool alone)
{
	struct live_event *leader = NULL;

	for (size_t i = index; i < opener->list->events->len; i++) {
		struct live_event *event = event_list_at(opener->list, i);

		if (event->leader != old_leader)
			break;
		leader = alone || !leader ? event : leader;
		event->leader = leader;
		event->attr.disabled = event == leader;
		event->attr.enable_on_exec = event == leader && old_leader->attr.enable_on_exec;
		if (alone)
			event->attr.read_format &= ~(uint64_t)PERF_FORMAT_GROUP;
	}
}

static bool means_unsupported(int cause)
{
	return cause == ENOENT || cause == ENXIO || cause == ENODEV || cause == EINVAL || cause == EOPNOTSUPP;
}

static bool open_event(const struct opener *opener, size_t index, GError **error);

/* Go on after the event at @index has failed with @cause, if there is a way. */
static bool recover(const struct opener *opener, size_t index, const struct event_descriptor *place, int cause,
		    GError **error)
{
	struct live_event *event = event_list_at(opener->list, index);

	if (event->descriptors->len || !means_unsupported(cause))
		return refusal_explain(event, place, cause, error);
	if (event->leader != event && event->terms.weak_group && !event->leader->terms.sample_read) {
		promote(opener, index, event->leader, true);
		return open_event(opener, index, error);
	}
	if (!opener->list->counting)
		return refusal_explain(event, place, cause, error);
	event->unsupported = true;
	promote(opener, index + 1, event, false);
	return true;
}

static bool open_event(const struct opener *opener, size_t index, GError **error)
{
	struct live_event *event = event_list_at(opener->list, index);

	if (event->tool)
		promote(opener, index + 1, event, false);
	if (event->tool || event->unsupported)
		return true;
	if (event->all_tasks)
		event->attr.enable_on_exec = false;
	/* The kernel wants one answer from a whole group, and the leader's may have changed. */
	event->attr.inherit = event->leader->attr.inherit;

	g_autoptr(GArray) places = plan(opener, event);

	for (size_t i = 0; i < places->len; i++) {
		struct event_descriptor place = g_array_index(places, struct event_descriptor, i);

		place.fd = open_with_fallbacks(opener, event, &place);
		if (place.fd < 0 && errno != ESRCH)
			return recover(opener, index, &place, errno, error);
		if (place.fd >= 0 && !adopt(event, place, error))
			return false;
	}
	if (places->len && !event->descriptors->len)
		return fail(error, "cannot open '%s': the tasks to watch have ended", event->name);
	return true;
}

bool event_list_open(struct event_list *list, const struct target *target, GError **error)
{
	struct opener opener = { list, target };

	for (size_t i = 0; i < list->events->len; i++)
		if (!open_event(&opener, i, error))
			return false;
	return true;
}
