/* Sums a profile's rows into the entries and chains of a histogram. */
#pragma once

#include "report/views/table/histogram.h"

#define LOOKAHEAD 8 /* how many rows or entries ahead a walk through them prefetches */
#define ENTRIES_PER_GROWTH 256

static inline struct place *place_at(const struct histogram *histogram, uint32_t id)
{
	return &g_array_index(histogram->places, struct place, id);
}

/** @histogram has its options, and empty arrays. */
void histogram_build(struct histogram *histogram, const struct profile *profile, struct labels *labels);
