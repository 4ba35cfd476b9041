#include "record/rings/ring_set.h"

#include "format/record.h"
#include "record/target/privilege.h"
#include "record/target/proc.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define MLOCK_SETTING "/proc/sys/kernel/perf_event_mlock_kb"
#define DEFAULT_MLOCK_KB 516

size_t ring_memory_allowed(size_t cpu_count)
{
	rlim_t limit = limit_of(RLIMIT_MEMLOCK);

	if (has_capability(CAP_IPC_LOCK) || paranoid_level() < 0 || limit == RLIM_INFINITY)
		return SIZE_MAX;

	size_t per_cpu = kernel_file_number(DEFAULT_MLOCK_KB, MLOCK_SETTING) * 1024 + limit / cpu_count;
	size_t control_pages = 2 * (size_t)getpagesize();

	return per_cpu > control_pages ? per_cpu - control_pages : 0;
}

static void free_ring(void *ring)
{
	ring_unmap(ring);
	g_free(ring);
}

static GPtrArray *rings_of(const struct ring_set *rings, const struct live_event *event)
{
	return event->is_side_band ? rings->side_band : rings->samples;
}

static struct ring *ring_on(const GPtrArray *rings, int cpu)
{
	/* Usually every CPU has one, in order. */
	if ((size_t)cpu < rings->len && ((struct ring *)rings->pdata[cpu])->cpu == cpu)
		return rings->pdata[cpu];
	for (size_t i = 0; i < rings->len; i++)
		if (((struct ring *)rings->pdata[i])->cpu == cpu)
			return rings->pdata[i];
	return NULL;
}

static void choose_owners(struct ring_set *rings, const struct live_event *event)
{
	for (size_t i = 0; i < event->descriptors->len; i++) {
		const struct event_descriptor *descriptor = live_event_descriptor(event, i);
		struct ring ring = { descriptor->fd, descriptor->cpu };

		if (!ring_on(rings_of(rings, event), descriptor->cpu))
			g_ptr_array_add(rings_of(rings, event), g_memdup2(&ring, sizeof(ring)));
	}
}

static bool map_each(const GPtrArray *rings, size_t size)
{
	for (size_t i = 0; i < rings->len; i++)
		if (!ring_map(rings->pdata[i], size))
			return false;
	return true;
}

static void unmap_each(const GPtrArray *rings)
{
	for (size_t i = 0; i < rings->len; i++)
		ring_unmap(rings->pdata[i]);
}

static bool refuse_size(struct ring_sizes sizes, GError **error)
{
	size_t needed_kb = (sizes.samples + sizes.side_band + 2 * (size_t)getpagesize()) / 1024;

	if (errno != EPERM)
		return fail_errno(error, "cannot map a ring of %zu KB for each CPU", sizes.samples / 1024);
	return fail(
		error,
		"rings of %zu KB for each CPU exceed the locked memory left to this user; use a smaller -m, raise 'ulimit -l', or run 'sudo sysctl kernel.perf_event_mlock_kb=%zu'",
		needed_kb, needed_kb + (size_t)kernel_file_number(DEFAULT_MLOCK_KB, MLOCK_SETTING));
}

static bool map_rings(struct ring_set *rings, struct ring_sizes sizes, GError **error)
{
	while (!map_each(rings->side_band, sizes.side_band) || !map_each(rings->samples, sizes.samples)) {
		if ((errno != EPERM && errno != ENOMEM) || sizes.samples / 2 < sizes.fewest_samples)
			return refuse_size(sizes, error);
		unmap_each(rings->side_band);
		unmap_each(rings->samples);
		sizes.samples /= 2;
		sizes.side_band = MIN(sizes.side_band, sizes.samples);
		rings->shrunk = true;
	}
	return true;
}

static bool redirect(const struct ring_set *rings, const struct live_event *event, GError **error)
{
	for (size_t i = 0; i < event->descriptors->len; i++) {
		const struct event_descriptor *descriptor = live_event_descriptor(event, i);
		const struct ring *ring = ring_on(rings_of(rings, event), descriptor->cpu);

		if (ring->fd != descriptor->fd && ioctl(descriptor->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) < 0)
			return fail_errno(error, "cannot send '%s' to the ring of CPU %d", event->name, ring->cpu);
	}
	return true;
}

struct ring_set *ring_set_create(const struct event_list *events, struct ring_sizes sizes, GError **error)
{
	OWNED(ring_set) rings = g_new0(struct ring_set, 1);

	rings->samples = g_ptr_array_new_with_free_func(free_ring);
	rings->side_band = g_ptr_array_new_with_free_func(free_ring);
	rings->counted_lost = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(uint64_t)), events->events->len);
	for (size_t i = 0; i < events->events->len; i++)
		choose_owners(rings, event_list_at(events, i));
	if (!map_rings(rings, sizes, error))
		return NULL;
	for (size_t i = 0; i < events->events->len; i++)
		if (!redirect(rings, event_list_at(events, i), error))
			return NULL;
	return g_steal_pointer(&rings);
}

void ring_set_destroy(struct ring_set *rings)
{
	if (!rings)
		return;
	g_ptr_array_unref(rings->samples);
	g_ptr_array_unref(rings->side_band);
	g_array_unref(rings->counted_lost);
	g_free(rings);
}

/*
 * The kernel's count may also hold the ticks of a sampling timer that fired late, as under a busy hypervisor. No
 * sample was taken for those, so the count of a ring that always had room is not one of losses.
 */
static uint64_t read_lost(const struct ring_set *rings, const struct live_event *event)
{
	uint64_t lost = 0;

	for (size_t i = 0; i < event->descriptors->len; i++) {
		const struct event_descriptor *descriptor = live_event_descriptor(event, i);

		if (ring_on(rings_of(rings, event), descriptor->cpu)->may_have_overflowed)
			lost += live_event_read_lost(event, descriptor);
	}
	return lost;
}

static void put_loss(GByteArray *out, uint32_t type, const struct event *event, uint64_t count)
{
	struct stamp stamp = { .event = event, .id = g_array_index(event->ids, uint64_t, 0) };

	lost_encode(out, type, &(struct lost_record){ stamp.id, count }, &stamp);
}

void ring_set_put_losses(struct ring_set *rings, const struct event_list *events, const struct header *header,
			 GByteArray *out)
{
	for (size_t i = 0; i < events->events->len; i++) {
		uint64_t *counted = &g_array_index(rings->counted_lost, uint64_t, i);
		uint64_t lost = event_list_at(events, i)->is_side_band ? 0 : read_lost(rings, event_list_at(events, i));

		if (lost > *counted)
			put_loss(out, PERF_RECORD_LOST_SAMPLES, header_event(header, i), lost - *counted);
		*counted = MAX(lost, *counted);
	}
}

static uint64_t reported_lost(const GPtrArray *rings)
{
	uint64_t lost = 0;

	for (size_t i = 0; i < rings->len; i++)
		lost += ((const struct ring *)rings->pdata[i])->reported_lost;
	return lost;
}

void ring_set_put_unreported(const struct ring_set *rings, const struct event_list *events, const struct header *header,
			     GByteArray *out)
{
	uint64_t lost = 0, reported = reported_lost(rings->samples) + reported_lost(rings->side_band);
	size_t loser = 0;

	for (size_t i = 0; i < events->events->len; i++) {
		uint64_t own = read_lost(rings, event_list_at(events, i));

		if (!lost)
			loser = i;
		lost += own;
	}
	if (lost > reported)
		put_loss(out, PERF_RECORD_LOST, header_event(header, loser), lost - reported);
}
