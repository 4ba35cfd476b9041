/* Stacks of captions as one tree from their roots. A node is a distinct stack, and comes after its parent. */
#pragma once

#include "report/model/intern.h"
#include "report/stacks/captions.h"
#include "report/stacks/selection.h"

typedef uint32_t node_id; /* dense */
#define NODE_ROOT 0	  /* the empty stack, which has no parent and no caption */

struct stack_node {
	node_id parent;
	caption_id caption;
};

struct stack_tree {
	struct captions *captions;
	GArray *nodes; /* struct stack_node */
	struct pair_table table;
};

/** The selections that are added must outlive it. */
struct stack_tree *stack_tree_create(enum caption_match match);
void stack_tree_destroy(struct stack_tree *tree);
DEFINE_OWNED(stack_tree)

/**
 * Add the stacks of @selection, each under its command's name if @under_commands, which needs COLUMN_COMM.
 * Returns the node of each row of the profile, for the caller to free. Rows of other events get NODE_ROOT.
 */
node_id *stack_tree_add(struct stack_tree *tree, const struct selection *selection, bool under_commands);

static inline size_t stack_tree_count(const struct stack_tree *tree)
{
	return tree->nodes->len;
}

static inline struct stack_node stack_tree_at(const struct stack_tree *tree, node_id id)
{
	return g_array_index(tree->nodes, struct stack_node, id);
}

/** Add each row's period to its node's entry in @periods. @nodes is from stack_tree_add(). */
void stack_tree_weigh(const struct selection *selection, const node_id *nodes, uint64_t *periods);
