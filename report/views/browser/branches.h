/* The call trees under the entries of a histogram, as branches that open and close. They are made as they are opened.
 */
#pragma once

#include "report/views/table/call_tree.h"

struct branch_node {
	struct call_node node;
	struct call_trees *trees; /* NULL for an entry that holds its callers and callees */
	const char *title;	  /* of those two, which have no frames */
	GPtrArray *children;	  /* struct branch_node; NULL until it is first opened */
	bool is_open;
};

struct branches;

/** Branches below @least_percent of their entry are left out. @histogram needs `graphs`, and must outlive it. */
struct branches *branches_create(const struct histogram *histogram, bool callers_first, double least_percent);
void branches_destroy(struct branches *branches);
DEFINE_OWNED(branches)

/** The branch of @entry, or NULL if it has never been opened. */
struct branch_node *branches_find(const struct branches *branches, const struct entry *entry);

/** Open @branch of @entry, or its root if NULL, with what holds most of its weight; or with @all, everything. */
void branches_open(struct branches *branches, const struct entry *entry, struct branch_node *branch, bool all);

static inline bool branch_can_open(const struct branch_node *branch)
{
	return branch->node.length > 1 || (branch->children ? branch->children->len : branch->node.strand_count);
}
