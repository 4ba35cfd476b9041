/* What a column of a table can be: a key, by which samples make one entry, or a measure of their weight. */
#pragma once

#include "report/model/labels.h"

/** One frame of a location: an inlined function there, or the real one. */
struct site {
	location_id location;
	uint32_t frame; /* an index into labels_of() */
};

struct key_opts {
	bool verbose; /* objects by path, and functions with their offsets */
	bool full_source_paths, nanoseconds;
};

struct key_context {
	const struct profile *profile;
	struct labels *labels;
	struct key_opts opts;
	label_id parent; /* of the row at hand: see struct focused */
};

struct table_column;

/** A key that looks at code has `of_site`, and the others have `of_row`. Equal values make one entry.
 * A value that is a text is an interned string. */
struct sort_key {
	const char *name, *heading;
	const struct value_kind *kind;
	enum column column; /* of the profile, for `of_row` */
	uint64_t (*of_row)(struct key_context *context, const struct row *row, const struct table_column *column);
	uint64_t (*of_site)(struct key_context *context, struct site site);
	enum symbol_detail detail;
	bool shows_comm;
	/* For an `of_row` that several keys share. */
	int variant;
	void (*describe)(GString *out, uint64_t value);
};

struct value_kind {
	void (*format)(struct key_context *context, uint64_t value, GString *out);
	/** NULL to compare the values as numbers. */
	int (*compare)(struct key_context *context, uint64_t a, uint64_t b);
	bool right_aligned;
	bool ragged; /* not padded in the last column, because one long value would widen every line */
};

enum measure {
	MEASURE_NONE,
	MEASURE_CHILDREN,
	MEASURE_SELF,
	MEASURE_KERNEL,
	MEASURE_USER,
	MEASURE_SAMPLES,
	MEASURE_PERIOD
};

struct table_column {
	const struct sort_key *key; /* or NULL, and then: */
	enum measure measure;
	const char *heading;
	enum column column;
	unsigned level; /* of a key in a hierarchy, from 0 */
};

/** Ends with an empty entry. */
extern const struct sort_key sort_keys[];
/** Of all the fields of tracepoints. */
extern const struct sort_key sort_key_of_fields;

/** "file.c:12", or the function and the offset if the line is unknown. Interned. */
const char *site_source_line(struct key_context *context, struct site site);

/** The name of a label in a call graph, where an inlined function is marked. */
void label_append(struct labels *labels, label_id id, GString *out);
