/* The columns of a table: the keys of -s, by which samples make one entry, and the weights of -F. */
#pragma once

#include "report/model/labels.h"

#define TABLE_COLUMNS_MAX 32

/** One frame of a location: an inlined function there, or the real one. */
struct site {
	location_id location;
	uint32_t frame; /* an index into labels_of() */
};

struct key_context {
	const struct profile *profile;
	struct labels *labels;
	struct sequence_table texts;
};

struct table_column;

/** A key that looks at code has `of_site`, and the others have `of_row`. Equal values make one entry. */
struct sort_key {
	const char *name, *heading;
	const struct value_kind *kind;
	enum column column; /* of the profile, for `of_row` */
	uint64_t (*of_row)(struct key_context *context, const struct row *row, const struct table_column *column);
	uint64_t (*of_site)(struct key_context *context, struct site site);
	enum symbol_detail detail;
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
};

/** Columns in the order they are shown. */
struct table_layout {
	struct table_column columns[TABLE_COLUMNS_MAX];
	size_t count;
	const char *fields[COLUMN_COUNT - COLUMN_FIRST_FIELD]; /* for struct profile_opts; interned */
	size_t field_count;
};

/** Add the columns in the comma-separated @names that it lacks. A name may be a field of @header's tracepoints. */
bool table_layout_add(struct table_layout *layout, const char *names, const struct header *header, GError **error);

/** Add what the columns need of the profile to @opts. */
void table_layout_ask(const struct table_layout *layout, struct profile_opts *opts);

/** The column whose key is @name, or NULL. */
const struct table_column *table_layout_find(const struct table_layout *layout, const char *name);
bool table_layout_measures(const struct table_layout *layout, enum measure measure);

/** "file.c:12", or the function and the offset if the line is unknown. It lives as long as @context. */
const char *site_source_line(struct key_context *context, struct site site);

/** The name of a label in a call graph, where an inlined function is marked. */
void label_append(struct labels *labels, label_id id, GString *out);
