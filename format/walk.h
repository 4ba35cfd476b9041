/* The inside of the reader: from the bytes of a recording's files to its header, and its records in time order. */
#pragma once

#include "format/preamble.h"
#include "format/reader.h"
#include "format/source.h"

struct walk {
	struct reader_opts opts;
	struct header *header;
	bool header_is_shared; /* another thread reads it, so no record may change it any more */
	struct preamble preamble;
	struct order *order;
	GPtrArray *parts;
	struct part *part; /* the one being read; NULL at the end */
	struct record record;
	uint64_t round_size, held_size;
	uint64_t applied_offset; /* the records before this have been applied to the header already */
	GError *feature_damage;
	struct reader_status status; /* without the counts of the records that it hands on */
};

struct walk *walk_create(const struct reader_opts *opts);
void walk_destroy(struct walk *walk);

/** Add a file, whose source the caller then initialises. The first has the header. */
struct source *walk_add_part(struct walk *walk, const char *name);

/** Read the header from the first part. */
bool walk_start(struct walk *walk, GError **error);

const struct record *walk_on(struct walk *walk);

/** Valid until the next call; NULL at the end. */
static inline const struct record *walk_next(struct walk *walk)
{
	return order_pop(walk->order) ?: walk_on(walk);
}

GError *damage_at(const char *name, uint64_t offset, const char *cause);
