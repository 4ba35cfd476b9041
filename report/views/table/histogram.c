#include "report/views/table/histogram.h"

#include "format/prefetch.h"
#include "report/views/table/histogram_build.h"
#include "report/views/table/ranking.h"

struct histogram *histogram_create(const struct profile *profile, struct labels *labels,
				   const struct histogram_opts *opts)
{
	struct histogram *histogram = g_new0(struct histogram, 1);

	histogram->keys = (struct key_context){ profile, labels, opts->keys };
	histogram->opts = *opts;
	histogram->entries = g_array_sized_new(FALSE, FALSE, sizeof(struct entry), labels_count(labels));
	histogram->totals = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct weight)), opts->event_count);
	histogram->chain_weights =
		g_array_sized_new(FALSE, TRUE, sizeof(struct weight),
				  opts->children || opts->graphs ? profile->rows->len + ENTRIES_PER_GROWTH : 0);
	histogram->weights = g_array_sized_new(FALSE, TRUE, sizeof(struct entry_weights), labels_count(labels));
	histogram->places = g_array_new(FALSE, TRUE, sizeof(struct place));
	histogram->context_rows = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	histogram_build(histogram, profile, labels);
	histogram_rank(histogram);
	return histogram;
}

void histogram_destroy(struct histogram *histogram)
{
	if (!histogram)
		return;

	GArray *arrays[] = {
		histogram->entries, histogram->totals, histogram->chain_weights,
		histogram->weights, histogram->places, histogram->context_rows,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		g_array_unref(arrays[i]);
	g_clear_pointer(&histogram->steps, g_array_unref);
	sequence_table_deinit(&histogram->contexts);
	sequence_table_deinit(&histogram->place_values);
	sequence_table_deinit(&histogram->chains);
	pair_table_deinit(&histogram->later_entries);
	g_free(histogram);
}

void histogram_look_ahead(const struct histogram *histogram, size_t index)
{
	if (index + 2 * LOOKAHEAD >= histogram->entries->len)
		return;

	const struct entry *near = histogram_entry(histogram, index + LOOKAHEAD), *far = near + LOOKAHEAD;
	location_id location = place_at(histogram, near->place)->site.location;

	prefetch(place_at(histogram, far->place));
	prefetch(histogram_weights(histogram, far, 0));
	prefetch(locations_at(histogram->keys.profile->locations, location));
	prefetch(&histogram->keys.labels->ids[location]);
	prefetch(&histogram->keys.labels->depths[location]);
	if (histogram->places_are_labels)
		prefetch(labels_at(histogram->keys.labels, near->place));
}

uint64_t histogram_measure(const struct histogram *histogram, const struct entry *entry, size_t member,
			   enum measure measure)
{
	const struct entry_weights *weights = histogram_weights(histogram, entry, member);

	switch (measure) {
	case MEASURE_CHILDREN:
		return weights->children;
	case MEASURE_KERNEL:
		return weights->kernel;
	case MEASURE_USER:
		return weights->self - weights->kernel;
	case MEASURE_SAMPLES:
		return weights->samples;
	default:
		return weights->self;
	}
}

double histogram_share(const struct histogram *histogram, size_t member, uint64_t period)
{
	uint64_t total = g_array_index(histogram->totals, struct weight, member).period;

	return total ? 100.0 * period / total : 0;
}

uint64_t histogram_value(struct histogram *histogram, const struct entry *entry, const struct table_column *column)
{
	bool of_row = column->key->of_row;

	if (!of_row && histogram->places_are_labels)
		return column->key->of_site(&histogram->keys, place_at(histogram, entry->place)->site);

	struct span values = sequence_table_at(of_row ? &histogram->contexts : &histogram->place_values,
					       of_row ? entry->context : entry->place);
	size_t index = 0;

	for (const struct table_column *earlier = histogram->opts.layout->columns; earlier < column; earlier++)
		index += earlier->key && (earlier->key->of_row != NULL) == of_row;
	return words_at((struct words){ values.bytes }, index);
}

struct site histogram_site(const struct histogram *histogram, const struct entry *entry)
{
	return place_at(histogram, entry->place)->site;
}

const struct row *histogram_row(const struct histogram *histogram, const struct entry *entry)
{
	uint32_t index = g_array_index(histogram->context_rows, uint32_t, entry->context);

	return &g_array_index(histogram->keys.profile->rows, struct row, index);
}
