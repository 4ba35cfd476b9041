/*
 * Chooses the sizes of rings and stack dumps, and the rate where the user gave none.
 *
 * A sample takes the whole size of its dump in the ring, however shallow the stack: 256 CPUs at 4 kHz and 64 KB would
 * be 67 GB/s. So dumps are held to one budget for the machine, and to what the rings can bridge while their reader
 * waits for a CPU. The rate gives way before the size, since a short dump loses frames and a low rate only precision.
 */
#pragma once

#include "record/rings/ring_set.h"

struct budget_request {
	size_t cpus;	     /* that get rings */
	size_t busy_cpus;    /* that the target can occupy at once */
	size_t allowed_ring; /* from ring_memory_allowed() */
	size_t ring_bytes;   /* the user's choice, or 0 */
	unsigned rated_events;
	bool has_rateless;     /* tracepoints, and other events with a period */
	unsigned frequency_hz; /* the user's choice, or 0 */
	uint32_t dump_bytes;   /* the user's choice, or 0 */
	bool has_dumps, has_chains;
};

struct budget {
	unsigned frequency_hz;
	uint32_t dump_bytes, rateless_dump_bytes;
	struct ring_sizes rings;
	bool limited_by_ring; /* by -m or the locked memory, rather than by the machine's budget, if the rate was
				 lowered */
};

/** Fill in what @events and @sampling say. */
void budget_request_describe(struct budget_request *request, const struct event_list *events,
			     const struct sampling *sampling);

struct budget budget_choose(const struct budget_request *request);
