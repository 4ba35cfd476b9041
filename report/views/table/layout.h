/* The columns of a table, from the names that -s and -F give. */
#pragma once

#include "report/views/table/sort_keys.h"

#define TABLE_COLUMNS_MAX 32

struct table_layout {
	struct table_column columns[TABLE_COLUMNS_MAX]; /* in the order they are shown */
	size_t count;
	uint8_t ranking[TABLE_COLUMNS_MAX]; /* the columns that order the entries; the others break their ties */
	size_t ranking_count;
	unsigned level_count;
	const char *fields[COLUMN_COUNT - COLUMN_FIRST_FIELD]; /* for struct profile_opts; interned */
	size_t field_count;
};

/**
 * Add the columns in the comma-separated @names that it lacks. A name may be a field of @header's tracepoints.
 * Each key starts a level, except that those within braces share one.
 */
bool table_layout_add(struct table_layout *layout, const char *names, const struct header *header, GError **error);

/** The same, and order the entries by them next. */
bool table_layout_rank_by(struct table_layout *layout, const char *names, const struct header *header, GError **error);

/** Add what the columns need of the profile to @opts. */
void table_layout_ask(const struct table_layout *layout, struct profile_opts *opts);

/** The column whose key is @name, or NULL. */
const struct table_column *table_layout_find(const struct table_layout *layout, const char *name);
bool table_layout_measures(const struct table_layout *layout, enum measure measure);

/** A bit for each column that is a key. */
uint32_t table_layout_keys(const struct table_layout *layout);
