/* A flame graph, of one profile or of the difference between two, and the ways to draw it. */
#pragma once

#include "report/stacks/stack_tree.h"

struct flame_side {
	const struct selection *selection; /* NULL for the old side, unless this is a difference */
	const node_id *row_nodes;
	unsigned runs; /* what to divide periods by: a difference compares the means of its sides */
};

struct flame {
	const char *title; /* escaped */
	const struct stack_tree *tree;
	struct flame_side new, old;
};

/** The new side of a plain graph needs THREAD_COLUMNS and COLUMN_TIME; both sides of a difference, COLUMN_COMM. */
void flame_write_html(struct output *output, const struct flame *flame);

void flame_write_svg(struct output *output, const struct flame *flame);
