/* One line of progress on standard error. It shows only on a terminal, and only once the work has taken a second. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
	const char *what;
	int64_t next_us;
	bool shown;
};

struct progress progress_begin(const char *what);

/** Reads the clock, so call it every few thousand records rather than for each. A @total of 0 is unknown. */
void progress_update(struct progress *progress, uint64_t done, uint64_t total);

/** Erase the line. */
void progress_end(struct progress *progress);
