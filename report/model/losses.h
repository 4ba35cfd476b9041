/* What a recording lacks, counted while it is read. */
#pragma once

#include "format/chain.h"

struct losses {
	uint64_t samples; /* that it has, before any filter */
	uint64_t lost_records, lost_samples;
	uint64_t throttles, throttled_ns;
};

void losses_add(struct losses *total, const struct losses *more);
