/* What meter.bpf.c and meter.c share. */
#pragma once

#include <linux/types.h>

#define METER_MAX_EVENTS 32

/** One for each CPU. */
struct meter_runs {
	__u64 count;
	__u64 time_ns;
	__u64 started_ns; /* 0 between runs */
};
