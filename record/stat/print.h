/* rec stat's three layouts, which are perf's: a table, separated values, and a JSON object a line. */
#pragma once

#include "record/stat/tally.h"

#include <stdio.h>

struct printer {
	FILE *out;
	const char *separator; /* or NULL */
	bool json;
	enum breakdown breakdown;
	bool repeats; /* print the spread */
	unsigned intervals_printed;
};

/** @subject completes "Performance counter stats for". */
void print_totals(const struct printer *printer, const struct tally *tally, const char *subject);

/** The period that ended @time_ns after the start. */
void print_interval(struct printer *printer, const struct tally *tally, uint64_t time_ns);
