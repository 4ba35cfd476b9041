/* The figure beside a count: a rate, or its ratio to another event that was counted in the same way. */
#pragma once

#include "record/stat/tally.h"

struct metric {
	const char *unit; /* NULL if there is none */
	double value;
	int decimals;
	bool is_percent;
};

struct metric metric_of(const struct tally *tally, const struct row *row);
