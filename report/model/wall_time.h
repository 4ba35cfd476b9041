/*
 * --wall: running and waiting on one scale, nanoseconds, so that a thread's total is its lifetime.
 *
 * A recording made with --off-cpu has an event whose samples are waits, and whose periods are their lengths.
 */
#pragma once

#include "format/error.h"
#include "format/sample.h"

/** All zero is a recording without waits. */
struct wall_time {
	const struct event *waiting, *running;
};

struct wall_time wall_time_of(const struct header *header);

/** Fails, naming the cure, if the recording cannot answer --wall. */
bool wall_time_check(const struct wall_time *wall, GError **error);

static inline bool wall_time_is_wait(const struct wall_time *wall, const struct sample *sample)
{
	return sample->event == wall->waiting;
}

/** The time that @sample stands for; 0 if its event has no part in it, and it is to be left out. */
uint64_t wall_time_ns(const struct wall_time *wall, const struct sample *sample);
