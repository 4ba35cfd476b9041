/* The lines of the browser's table: the entries of one histogram that pass the zooms, and their open branches. */
#pragma once

#include "report/views/browser/branches.h"
#include "report/views/browser/screen.h"
#include "report/views/browser/snapshot.h"
#include "report/views/table/report.h"
#include "report/views/table/table.h"

/** Which rows the histogram is made of. Changing it takes a new outline. */
struct scope {
	size_t group;	  /* an index into report_groups(), taken modulo their number */
	const char *comm; /* interned; NULL for all */
	uint32_t tid;	  /* NO_ID for all that have that name */
};

/** Which of its entries are shown. */
struct sieve {
	const char *object; /* an object's name; NULL for all */
	bool kernel_only;
	char *search;
	double least_percent;
};

struct outline_line {
	const struct entry *entry;
	struct branch_node *branch; /* NULL on the entry's own line */
	uint32_t frame, depth;
};

struct outline {
	struct snapshot *snapshot;
	struct scope scope;
	const struct table_layout *layout;
	GPtrArray *groups;
	struct histogram *histogram; /* NULL if the profile has no samples */
	struct table table;
	struct branches *branches; /* NULL without stacks */
	GPtrArray *entries;	   /* those that pass the sieve */
	GArray *lines;		   /* struct outline_line */
};

/** @report must outlive it. It has no lines until it is sifted. */
struct outline *outline_create(const struct report *report, struct snapshot *snapshot, struct scope scope);
void outline_destroy(struct outline *outline);
DEFINE_OWNED(outline)

void outline_sift(struct outline *outline, const struct sieve *sieve);

/** Bring the lines up to date after branches have been opened or closed. */
void outline_relist(struct outline *outline);

/** NULL past the end. */
const struct outline_line *outline_line(const struct outline *outline, size_t index);

/** The branch that opens and closes on @line, or NULL. */
struct branch_node *outline_branch(const struct outline *outline, const struct outline_line *line);

double outline_percent(const struct outline *outline, const struct entry *entry);
bool outline_sorts_by(const struct outline *outline, const char *key);
/** Whether each entry lies in one object. */
bool outline_has_objects(const struct outline *outline);

/** Where the code on @line is. False if it stands for no one object. */
bool outline_site(const struct outline *outline, const struct outline_line *line, struct site *site);

/** A pane_painter, whose @context is the outline. */
enum style outline_paint(void *context, size_t index, GString *text);
