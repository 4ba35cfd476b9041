#include "common/symbols/range_index.h"

#include "format/bisect.h"

struct range {
	uint64_t start, end;
	uint32_t value;
	uint32_t open; /* the last range before this one that had not ended at its start */
};

void range_index_add(struct range_index *index, uint64_t start, uint64_t end, uint32_t value)
{
	struct range range = { start, end, value, NO_RANGE };

	if (!index->ranges)
		index->ranges = g_array_new(FALSE, FALSE, sizeof(struct range));
	g_array_append_val(index->ranges, range);
}

static int compare_starts(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

void range_index_finish(struct range_index *index)
{
	struct range *ranges;

	if (!index->ranges)
		return;
	g_array_sort(index->ranges, compare_starts);
	ranges = &g_array_index(index->ranges, struct range, 0);
	for (uint32_t i = 1; i < index->ranges->len; i++) {
		uint32_t open = i - 1;

		while (open != NO_RANGE && ranges[open].end <= ranges[i].start)
			open = ranges[open].open;
		ranges[i].open = open;
	}
}

void range_index_deinit(struct range_index *index)
{
	g_clear_pointer(&index->ranges, g_array_unref);
}

uint32_t range_index_find(const struct range_index *index, uint64_t address)
{
	uint32_t count = index->ranges ? index->ranges->len : 0, best = NO_RANGE;
	const struct range *ranges = count ? &g_array_index(index->ranges, struct range, 0) : NULL;
	uint32_t started = COUNT_LEADING(i, count, ranges[i].start <= address);

	for (uint32_t i = started ? started - 1 : NO_RANGE; i != NO_RANGE; i = ranges[i].open) {
		if (address < ranges[i].end && (best == NO_RANGE || ranges[i].value > best))
			best = ranges[i].value;
	}
	return best;
}
