/* A recording's wall clock. The rest of header.c is behind raw.h. */
#pragma once

#include "format/header.h"

/** The wall-clock time at one instant of the samples' clock. */
struct clock_reference {
	uint32_t clock_id;
	uint64_t wall_ns, sample_ns;
};

/** False if the recording has none. */
bool header_clock_reference(const struct header *header, struct clock_reference *reference);

/** "2024-03-28 00:45:12.588060" in the local time zone, with 6 or 9 @decimals. */
void wall_time_describe(GString *out, uint64_t wall_ns, int decimals);
