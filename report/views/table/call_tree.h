/*
 * The call tree of a histogram's entry, made one level at a time, and only as far as it is looked at.
 *
 * As in perf, an entry's own samples bring their whole stacks. With children, the samples that only pass through it
 * bring the part from there on: its callees if callers come first, else its callers.
 */
#pragma once

#include "report/views/table/histogram.h"

/** A chain, from one of its frames on. */
struct strand {
	const uint32_t *next; /* an index into the histogram's steps */
	uint32_t left;
	uint32_t chain;
};

/** A run of frames without a fork. The root has none. */
struct call_node {
	const uint32_t *first; /* see call_node_step() */
	uint32_t length;
	struct weight weight; /* of all that pass through */
	struct weight own;    /* of those that end here */
	struct strand *strands;
	uint32_t strand_count; /* those that go on */
};

struct call_trees;

/** For the entries whose weight is @least_period or more. @histogram needs `graphs`, and must outlive it. */
struct call_trees *call_trees_create(const struct histogram *histogram, bool callers_first, uint64_t least_period);
/** The same trees, for another thread to work on other entries. @trees must outlive it. */
struct call_trees *call_trees_share(const struct call_trees *trees);
void call_trees_destroy(struct call_trees *trees);
DEFINE_OWNED(call_trees)

/** Once for each entry: making its nodes uses up what the root holds. */
struct call_node call_trees_root(struct call_trees *trees, const struct entry *entry);

/** The children of at least @least_period, heaviest first: an array of struct call_node. Once for each node. */
GArray *call_node_children(struct call_trees *trees, const struct call_node *node, uint64_t least_period);

/** For histogram_step(). @index is below node->length. */
uint32_t call_node_step(const struct call_trees *trees, const struct call_node *node, uint32_t index);
