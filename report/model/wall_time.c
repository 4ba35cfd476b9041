#include "report/model/wall_time.h"

#include "format/nanoseconds.h"
#include "format/waiting.h"

static bool counts_ns(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_CPU_CLOCK || event->attr.config == PERF_COUNT_SW_TASK_CLOCK);
}

/* At a fixed frequency, cycles come at even steps of running time. A hybrid CPU has such an event for each PMU. */
static bool is_timed_cycles(const struct event *event)
{
	return event->attr.type == PERF_TYPE_HARDWARE && (uint32_t)event->attr.config == PERF_COUNT_HW_CPU_CYCLES &&
	       event->attr.freq && event->attr.sample_freq;
}

struct wall_time wall_time_of(const struct header *header)
{
	struct wall_time wall = { 0 };

	for (size_t i = 0; i < header->events->len; i++) {
		const struct event *event = header_event(header, i);

		if (event->name && g_str_has_prefix(event->name, WAITING_EVENT_NAME))
			wall.waiting = event;
		else if (!wall.running && (counts_ns(event) || is_timed_cycles(event)))
			wall.running = event;
	}
	return wall;
}

bool wall_time_check(const struct wall_time *wall, GError **error)
{
	if (!wall->waiting)
		return fail(error, "--wall needs the waits, which this recording lacks; record with 'rec --off-cpu'");
	return wall->running ||
	       fail(error, "--wall needs an event that measures running time; record with '-e cpu-clock' as well");
}

uint64_t wall_time_ns(const struct wall_time *wall, const struct sample *sample)
{
	const struct event *event = sample->event;

	if (event == wall->waiting || (event == wall->running && counts_ns(event)))
		return sample->period;
	if (wall->running && is_timed_cycles(wall->running) && is_timed_cycles(event))
		return NS_PER_SECOND / event->attr.sample_freq;
	return 0;
}
