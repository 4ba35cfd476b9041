#include "report/views/table/ranking.h"

/* What decides most comparisons, side by side in memory. */
struct ranked {
	uint64_t time, weight;
	struct entry entry;
};

struct ranking {
	struct histogram *histogram;
	enum measure measure; /* NONE if a key comes first */
};

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_keys(struct histogram *histogram, const struct entry *a, const struct entry *b)
{
	const struct table_layout *layout = histogram->opts.layout;
	const uint64_t *of_row[] = { (const void *)sequence_table_at(&histogram->contexts, a->context).bytes,
				     (const void *)sequence_table_at(&histogram->contexts, b->context).bytes };
	const uint64_t *of_site[] = { (const void *)sequence_table_at(&histogram->places, a->place).bytes,
				      (const void *)sequence_table_at(&histogram->places, b->place).bytes };

	for (size_t i = 0; i < layout->count; i++) {
		const struct sort_key *key = layout->columns[i].key;

		if (!key)
			continue;

		const uint64_t **values = key->of_row ? of_row : of_site;
		uint64_t first = *values[0]++, second = *values[1]++;
		int order = ORDER(first, second);

		if (order && key->kind->compare)
			order = key->kind->compare(&histogram->keys, first, second);
		if (order)
			return order;
	}
	return 0;
}

static int compare(const void *a_pointer, const void *b_pointer, void *ranking_pointer)
{
	const struct ranked *a = a_pointer, *b = b_pointer;
	const struct ranking *ranking = ranking_pointer;
	struct histogram *histogram = ranking->histogram;
	int order = ORDER(a->time, b->time) ?: ORDER(b->weight, a->weight);

	for (size_t member = 1; !order && ranking->measure && member < histogram->opts.event_count; member++)
		order = ORDER(histogram_measure(histogram, &b->entry, member, ranking->measure),
			      histogram_measure(histogram, &a->entry, member, ranking->measure));
	if (!order && ranking->measure == MEASURE_CHILDREN)
		order = ORDER(b->entry.depth, a->entry.depth);
	return order ?: compare_keys(histogram, &a->entry, &b->entry);
}

void histogram_rank(struct histogram *histogram)
{
	const struct table_layout *layout = histogram->opts.layout;
	const struct table_column *time = table_layout_find(layout, "time");
	struct ranking ranking = { histogram, layout->columns[0].measure };
	size_t count = histogram->entries->len;
	g_autofree struct ranked *ranked = g_new(struct ranked, count);

	for (size_t i = 0; i < count; i++) {
		const struct entry *entry = histogram_entry(histogram, i);

		ranked[i] =
			(struct ranked){ time ? histogram_value(histogram, entry, time) : 0,
					 ranking.measure ? histogram_measure(histogram, entry, 0, ranking.measure) : 0,
					 *entry };
	}
	g_qsort_with_data(ranked, count, sizeof(*ranked), compare, &ranking);
	for (size_t i = 0; i < count; i++)
		g_array_index(histogram->entries, struct entry, i) = ranked[i].entry;
}
