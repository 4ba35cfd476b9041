/* A histogram's headings and lines as text, in perf's layout. */
#pragma once

#include "common/cli/text.h"
#include "report/views/table/histogram.h"

struct table_opts {
	const char *separator; /* between fields, which then never hold it; NULL to align them */
	uint32_t elided;       /* a bit for each column of the layout that is not shown */
	bool colour;
	const unsigned *widths; /* NULL, or for each column: what to cut or pad it to, or 0 to fit it */
	bool open_ended;	/* the last column is not measured, which would demangle every name */
};

/** For one thread at a time; a copy serves another. */
struct table {
	struct histogram *histogram;
	struct table_opts opts;
	int widths[TABLE_COLUMNS_MAX];
	size_t last;				   /* the last column that is shown */
	struct text_memo cells[TABLE_COLUMNS_MAX]; /* most lines of a long table repeat all but their last column */
};

/** Makes the columns wide enough for the first @entry_count entries. */
struct table table_fit(struct histogram *histogram, const struct table_opts *opts, size_t entry_count);

/* None of these ends its line. */
void table_append_headings(const struct table *table, GString *out);
void table_append_rule(const struct table *table, GString *out);
void table_append_entry(struct table *table, const struct entry *entry, GString *out);

/** "Samples: 4K of event 'cycles'". */
void table_append_title(const struct histogram *histogram, GString *out);
