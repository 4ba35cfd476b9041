/* A recording's wall clock. The rest of header.c is behind raw.h. */
#pragma once

#include "format/features.h"

/** "2024-03-28 00:45:12.588060" in the local time zone, with 6 or 9 @decimals. */
void wall_time_describe(GString *out, uint64_t wall_ns, int decimals);
