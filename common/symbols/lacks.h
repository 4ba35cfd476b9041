/* Words for what a report's names had to do without, short enough for one line however many objects there are. */
#pragma once

#include "common/symbols/symbolizer.h"

struct asked_object {
	const struct object *object;
	struct naming naming;
	uint64_t misses; /* lookups that gave no name */
};

/** As symbolizer_lacks(). Sorts @asked. */
char *lacks_describe(GArray *asked);
