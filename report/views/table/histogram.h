/*
 * One event's rows summed by sort keys, in the order they are shown.
 *
 * An entry is a context (the values of the keys that look at a row, such as comm) and a place (those of the keys that
 * look at code, such as dso and symbol). Self goes to the place of a sample's ip; children to that and, once each, to
 * the places of its frames.
 */
#pragma once

#include "report/views/table/focus.h"
#include "report/views/table/layout.h"

struct histogram_opts {
	const struct table_layout *layout;
	const uint32_t *events; /* of the profile: one, or those of a group */
	size_t event_count;
	bool children;
	bool graphs;	     /* keep what call trees need */
	bool frames_by_line; /* in call trees, tell a function's frames apart by source line */
	bool relative;	     /* shares are of what the filters let through, not of all samples */
	struct key_opts keys;
	struct focus_opts focus;
	/** NULL, or whether a row counts. */
	bool (*keep)(void *data, const struct profile *profile, const struct row *row);
	void *keep_data;
};

struct entry {
	uint32_t context, place;
	uint32_t id;	/* in the order of first appearance */
	uint32_t depth; /* of its deepest callees, so that a caller is shown before a callee of the same weight */
};

struct entry_weights {
	uint64_t children, self, kernel, samples;
};

/** What a frame counts as in the table and in a call tree. */
struct step {
	uint32_t place; /* NO_ID for [cut] */
	uint32_t frame; /* equal for frames that make one node */
	label_id label;
	struct site site;
};

struct place {
	struct site site;			   /* one of those that it stands for */
	uint32_t first_context, first_entry_after; /* most places have one entry; its id plus one */
};

struct histogram {
	struct key_context keys;
	struct histogram_opts opts;
	GArray *entries; /* struct entry, in the order they are shown */
	GArray *totals;	 /* struct weight, for each of opts.events: what shares are of */
	GArray *steps;	 /* NULL where a step is simply a label, and a place */
	/* A chain is the rows of the first event that are alike once named: their steps, then their own entry's id. */
	struct sequence_table chains;
	GArray *chain_weights; /* struct weight */

	GArray *weights; /* struct entry_weights: for each entry id, one per event */
	struct sequence_table contexts, place_values;
	GArray *places;			 /* struct place */
	bool places_are_labels;		 /* and so have no values stored */
	GArray *context_rows;		 /* uint32_t: the index of one row for each context */
	struct pair_table later_entries; /* (context, place), for each place's entries after the first */
};

/** @labels, and all that @opts points to, must outlive it. */
struct histogram *histogram_create(const struct profile *profile, struct labels *labels,
				   const struct histogram_opts *opts);
void histogram_destroy(struct histogram *histogram);
DEFINE_OWNED(histogram)

static inline const struct entry *histogram_entry(const struct histogram *histogram, size_t index)
{
	return &g_array_index(histogram->entries, struct entry, index);
}

/** @member is an index into opts.events. */
static inline const struct entry_weights *histogram_weights(const struct histogram *histogram,
							    const struct entry *entry, size_t member)
{
	return &g_array_index(histogram->weights, struct entry_weights,
			      entry->id * histogram->opts.event_count + member);
}

/** For a walk through the entries that is now at @index: prefetch what later ones will need. */
void histogram_look_ahead(const struct histogram *histogram, size_t index);

uint64_t histogram_measure(const struct histogram *histogram, const struct entry *entry, size_t member,
			   enum measure measure);

/** @period in percent of the total of a member. */
double histogram_share(const struct histogram *histogram, size_t member, uint64_t period);

/** The value of the key in @column, one of the layout's. */
uint64_t histogram_value(struct histogram *histogram, const struct entry *entry, const struct table_column *column);

/** A frame and a row that belong to @entry, to learn its function or thread from. */
struct site histogram_site(const struct histogram *histogram, const struct entry *entry);
const struct row *histogram_row(const struct histogram *histogram, const struct entry *entry);

struct chain {
	const uint32_t *steps; /* for histogram_step(), leaf first */
	uint32_t count;
	uint32_t self; /* the id of the entry of its ip */
};

static inline struct chain histogram_chain(const struct sequence_table *chains, uint32_t id)
{
	struct span bytes = sequence_table_at(chains, id);
	struct chain chain = { (const void *)bytes.bytes, bytes.size / sizeof(uint32_t) - 1 };

	chain.self = chain.steps[chain.count];
	return chain;
}

/** The id of the entry of a context and a place, or NO_ID. */
static inline uint32_t histogram_entry_id(const struct histogram *histogram, uint32_t context, uint32_t place_id)
{
	const struct place *place = &g_array_index(histogram->places, struct place, place_id);

	if (!place->first_entry_after || place->first_context == context)
		return place->first_entry_after - 1;
	return pair_table_find(&histogram->later_entries, context, place_id);
}

static inline size_t histogram_step_count(const struct histogram *histogram)
{
	return histogram->steps ? histogram->steps->len : histogram->places->len;
}

static inline struct step histogram_step(const struct histogram *histogram, uint32_t index)
{
	if (histogram->steps)
		return g_array_index(histogram->steps, struct step, index);
	return (struct step){ index == LABEL_CUT ? NO_ID : index, index, index,
			      g_array_index(histogram->places, struct place, index).site };
}
