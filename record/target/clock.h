/* The clocks that events are stamped with. */
#pragma once

#include "format/nanoseconds.h"

static inline uint64_t clock_now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return timespec_ns(now);
}
