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

struct labels {
	const struct profile *profile;
	struct symbolizer *symbolizer;
	enum symbol_detail detail;
	bool inlines;
	struct label *list;
	size_t count;
	/*
	 * The frames of all locations. The real function of each is at the index of its id, where most lookups end.
	 * After those come the whole chains of the locations that have inline frames.
	 */
	label_id *ids;
	struct frame *frames; /* beside `ids`; with DETAIL_LINES only */
	size_t frame_count;
	uint8_t *depths;	/* by location: how many frames it has */
	uint32_t *chain_starts; /* by location, where it has several */
	struct sequence_table addresses;
	GMutex addresses_lock;
};

/** Name the profile's locations, in the detail that it was loaded for, less what --no-inline leaves out. */
struct labels *labels_create(const struct profile *profile);
void labels_destroy(struct labels *labels);
DEFINE_OWNED(labels)

static inline size_t labels_count(const struct labels *labels)
{
	return labels->count;
}

static inline const struct label *labels_at(const struct labels *labels, label_id id)
{
	return &labels->list[id];
}

/** Escaped, and lives as long as the labels: the function, the offset in hex, or "[cut]". For any thread. */
const char *labels_name(struct labels *labels, label_id id);

/** Where the frames of @location start, in `ids` and in any array beside it. */
static inline uint32_t labels_first_frame(const struct labels *labels, location_id location)
{
	return G_LIKELY(labels->depths[location] == 1) ? location : labels->chain_starts[location];
}

static inline struct label_span labels_of(const struct labels *labels, location_id location)
{
	return (struct label_span){ &labels->ids[labels_first_frame(labels, location)], labels->depths[location] };
}

/** The last of labels_of(). */
static inline label_id labels_real(const struct labels *labels, location_id location)
{
	return labels->ids[location];
}

/** With DETAIL_LINES: the frames that go with labels_of(), one for one. */
static inline const struct frame *labels_frames(const struct labels *labels, location_id location)
{
	return &labels->frames[labels_first_frame(labels, location)];
}
