/* The samples of one event with their names: what a flame graph, an export or a side of a difference is made from. */
#pragma once

#include "report/model/labels.h"
#include "report/output/output.h"

struct selection_opts {
	struct input_opts input;
	const char *event; /* NULL for the first that has samples */
};

/** Fills a struct selection_opts, but for its `input`. */
extern const struct cli_option selection_options[];

struct selection {
	struct input_opts input; /* the caller's, but for the paths */
	struct inputs *inputs;
	struct profile *profile;
	struct labels *labels;
	bool *chosen; /* by event: several on a hybrid CPU, whose kinds of core each count their own */
	const struct profile_event *event; /* the first that is chosen */
	bool is_time;			   /* periods are nanoseconds */
	uint64_t samples, period;
	const struct row **key_rows; /* by key: its first row, or NULL if it has none of a chosen event */
	GThread *judge;		     /* finds what distorts it while the view is written */
	struct selection *old;	     /* what it is compared with, or NULL */
};

/** @opts must outlive it. With @old_paths, those are loaded beside it as `old`, and must have its event. */
struct selection *selection_load(const struct selection_opts *opts, GPtrArray *old_paths,
				 const struct profile_opts *profile_opts, GError **error);
void selection_destroy(struct selection *selection);
DEFINE_OWNED(selection)

/** The next row of a chosen event after @row, which starts as NULL. NULL at the end. */
static inline const struct row *selection_next(const struct selection *selection, const struct row *row)
{
	const struct row *rows = (const struct row *)selection->profile->rows->data;

	if (!rows)
		return NULL;
	for (row = row ? row + 1 : rows; row < rows + selection->profile->rows->len; row++)
		if (selection->chosen[row->event])
			return row;
	return NULL;
}

static inline size_t selection_row_index(const struct selection *selection, const struct row *row)
{
	return row - (const struct row *)selection->profile->rows->data;
}

/** Fails if writing @path would destroy one of the recordings. */
bool selection_allows_output(const struct selection *selection, const char *path, GError **error);

/** Once the view is written: say which events it leaves out, and whether it or its `old` is distorted. */
void selection_warn(struct selection *selection, const struct selection_opts *opts);
