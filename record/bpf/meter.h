/* Counts events only while chosen BPF programs run, by attaching to their entry and exit: rec stat -b. */
#pragma once

#include "record/events/list.h"

struct meter;

/** What has accumulated since meter_create(). */
struct program_runs {
	const char *name;
	uint32_t id;
	bool has_counters; /* else these are the kernel's own statistics, and its runs are in no event's count */
	uint64_t count, time_ns;
};

/**
 * @programs (char *) are ids and names; a name means all that have it. @events are open on CPUs. Says why it cannot
 * attach to a program, and goes on if the kernel's statistics can stand in.
 */
struct meter *meter_create(const GPtrArray *programs, const struct event_list *events, GError **error);
void meter_destroy(struct meter *meter);
DEFINE_OWNED(meter)

size_t meter_program_count(const struct meter *meter);
struct program_runs meter_read_runs(const struct meter *meter, size_t program);

/** The sum over the programs, for the list's event @index on @cpu. */
struct reading meter_read_event(const struct meter *meter, size_t index, unsigned cpu);
