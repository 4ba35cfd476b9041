/*
 * One event's rows summed by sort keys, in the order they are shown.
 *
 * An entry is a context (the values of the keys that look at a row, such as comm) and a place (those of the keys that
 * look at code, such as dso and symbol). Self goes to the place of a sample's ip; children to that and, once each, to
 * the places of its frames.
 */
#pragma once

#include "report/views/table/sort_keys.h"

struct histogram_opts {
	const struct table_layout *layout;
	const uint32_t *events; /* of the profile: one, or those of a group */
	size_t event_count;
	bool children;
	bool graphs;	     /* keep what call trees need */
	bool frames_by_line; /* in call trees, tell a function's frames apart by source line */
	bool relative;	     /* shares are of what the filters let through, not of all samples */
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

/** Rows that are alike once their frames are named. */
struct chain {
	uint32_t self; /* the id of the entry of their ip */
	uint32_t path; /* see histogram_path() */
	struct weight weight;
};

/** What a frame counts as in the table and in a call tree. */
struct step {
	uint32_t place; /* NO_ID for [cut] */
	uint32_t frame; /* equal for frames that make one node */
	label_id label;
	struct site site;
};

struct histogram {
	struct key_context keys;
	struct histogram_opts opts;
	GArray *entries; /* struct entry, in the order they are shown */
	GArray *totals;	 /* struct weight, for each of opts.events: what shares are of */
	GArray *chains;	 /* of the first event; with `graphs` */
	GArray *steps;

	GArray *weights;	/* struct entry_weights: for each entry id, one per event */
	GArray *entry_contexts; /* uint32_t, by entry id */
	struct sequence_table contexts, places, paths;
	GArray *place_sites;  /* struct site: one for each place */
	GArray *context_rows; /* uint32_t: the index of one row for each context */
	struct pair_table entry_ids;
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

uint64_t histogram_measure(const struct histogram *histogram, const struct entry *entry, size_t member,
			   enum measure measure);

/** @period in percent of the total of a member. */
double histogram_share(const struct histogram *histogram, size_t member, uint64_t period);

/** The value of the key in @column, one of the layout's. */
uint64_t histogram_value(const struct histogram *histogram, const struct entry *entry,
			 const struct table_column *column);

/** A frame and a row that belong to @entry, to learn its function or thread from. */
struct site histogram_site(const struct histogram *histogram, const struct entry *entry);
const struct row *histogram_row(const struct histogram *histogram, const struct entry *entry);

/** Indexes into `steps`, leaf first. */
struct path {
	const uint32_t *steps;
	uint32_t count;
};

static inline struct path histogram_path(const struct histogram *histogram, uint32_t id)
{
	struct span bytes = sequence_table_at(&histogram->paths, id);

	return (struct path){ (const void *)bytes.bytes, bytes.size / sizeof(uint32_t) };
}

static inline const struct step *histogram_step(const struct histogram *histogram, uint32_t index)
{
	return &g_array_index(histogram->steps, struct step, index);
}
