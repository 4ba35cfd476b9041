#include "report/views/table/ranking.h"

#include "format/radix_sort.h"

/* A longer run of one weight is the profile's thin tail, which stays in the order of first appearance. */
#define SORTED_TIES_MAX 256

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

struct weighed {
	uint64_t key; /* the weight, inverted so that the heaviest comes first */
	uint32_t index;
};

static int compare_column(struct histogram *histogram, const struct table_column *column, const struct entry *a,
			  const struct entry *b)
{
	int order = 0;

	if (column->key) {
		uint64_t first = histogram_value(histogram, a, column), second = histogram_value(histogram, b, column);

		order = ORDER(first, second);
		return order && column->key->kind->compare ? column->key->kind->compare(&histogram->keys, first, second)
							   : order;
	}
	for (size_t member = 0; !order && member < histogram->opts.event_count; member++)
		order = ORDER(histogram_measure(histogram, b, member, column->measure),
			      histogram_measure(histogram, a, member, column->measure));
	return !order && column->measure == MEASURE_CHILDREN ? ORDER(b->depth, a->depth) : order;
}

static int compare(const void *a, const void *b, void *histogram_pointer)
{
	struct histogram *histogram = histogram_pointer;
	const struct table_layout *layout = histogram->opts.layout;
	int order = 0;

	for (size_t i = 0; !order && i < layout->ranking_count; i++)
		order = compare_column(histogram, &layout->columns[layout->ranking[i]], a, b);
	for (size_t i = 0; !order && i < layout->count; i++)
		order = compare_column(histogram, &layout->columns[i], a, b);
	return order ?: ORDER(((const struct entry *)a)->id, ((const struct entry *)b)->id);
}

void histogram_rank(struct histogram *histogram)
{
	const struct table_layout *layout = histogram->opts.layout;
	enum measure leading = layout->columns[layout->ranking_count ? layout->ranking[0] : 0].measure;
	size_t count = histogram->entries->len;

	if (leading == MEASURE_NONE || histogram->opts.event_count > 1) {
		g_array_sort_with_data(histogram->entries, compare, histogram);
		return;
	}

	g_autofree struct weighed *items = g_new(struct weighed, count);
	g_autoptr(GArray) by_id = histogram->entries;

	for (size_t i = 0; i < count; i++)
		items[i] =
			(struct weighed){ ~histogram_measure(histogram, histogram_entry(histogram, i), 0, leading), i };
	radix_sort(items, count, sizeof(*items), offsetof(struct weighed, key));
	histogram->entries = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(struct entry)), count);

	struct entry *ranked = (struct entry *)histogram->entries->data;

	for (size_t first = 0, end = 0; first < count; first = end) {
		for (; end < count && items[end].key == items[first].key; end++)
			ranked[end] = g_array_index(by_id, struct entry, items[end].index);
		if (end - first <= SORTED_TIES_MAX)
			qsort_r(ranked + first, end - first, sizeof(*ranked), compare, histogram);
	}
}
