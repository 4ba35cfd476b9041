/*
 * What locations are called in a view. A label is a function, a location that has no name, or the [cut] frame.
 * Every location is named once, objects in parallel, and its inline frames become labels of their own.
 */
#pragma once

#include "report/model/profile.h"

typedef uint32_t label_id; /* dense */
#define LABEL_CUT 0	   /* the root of every cut stack */

struct label {
	const struct object *object;	 /* NULL for LABEL_CUT */
	const struct function *function; /* NULL without a name */
	uint64_t offset;		 /* of a location without a name */
	enum cpu_mode mode;
};

struct label_span {
	const label_id *ids; /* innermost first; the last is the real function; never empty */
	uint32_t count;
};

/** Where a location's frames lie in the labels' arrays. */
struct label_place {
	uint32_t first, count;
};

struct labels {
	const struct profile *profile;
	struct symbolizer *symbolizer;
	enum symbol_detail detail;
	bool inlines;
	struct pair_table functions;
	GArray *function_labels; /* label_id, by the id in `functions` */
	GArray *list;		 /* struct label */
	GArray *places;		 /* struct label_place, by location */
	GArray *ids;		 /* label_id */
	GArray *frames;		 /* struct frame, beside `ids`; with DETAIL_LINES only */
	struct sequence_table addresses;
};

/** Name the profile's locations, in the detail that it was loaded for, less what --no-inline leaves out. */
struct labels *labels_create(const struct profile *profile);
void labels_destroy(struct labels *labels);
DEFINE_OWNED(labels)

size_t labels_count(const struct labels *labels);
static inline const struct label *labels_at(const struct labels *labels, label_id id)
{
	return &g_array_index(labels->list, struct label, id);
}

/** Escaped, and lives as long as the labels: the function, the offset in hex, or "[cut]". */
const char *labels_name(struct labels *labels, label_id id);

static inline struct label_span labels_of(const struct labels *labels, location_id location)
{
	struct label_place place = g_array_index(labels->places, struct label_place, location);

	return (struct label_span){ &g_array_index(labels->ids, label_id, place.first), place.count };
}

/** With DETAIL_LINES: the frames that go with labels_of(), one for one. */
const struct frame *labels_frames(const struct labels *labels, location_id location);
