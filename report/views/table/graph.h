/* Prints the call tree under an entry of the table, in the forms of perf's -g. */
#pragma once

#include "report/output/output.h"
#include "report/views/table/call_tree.h"

enum graph_form {
	GRAPH_ABSOLUTE,
	GRAPH_FRACTAL,
	GRAPH_FLAT,
	GRAPH_FOLDED,
	GRAPH_NONE
};

enum graph_value {
	GRAPH_PERCENT,
	GRAPH_PERIOD,
	GRAPH_COUNT
};

struct graph_opts {
	bool asked; /* -g was given */
	enum graph_form form;
	double least_percent; /* negative if not given */
	unsigned most_chains; /* for each entry; 0 for all */
	enum cli_choice callers_first;
	bool by_line;
	enum graph_value value;
};

/** The value of -g: any of a form, a threshold and then a limit, an order, a key and a value. */
cli_parser graph_opts_parse;

struct graph;

/** NULL for a histogram without `graphs`. @opts must have its defaults filled in. All three must outlive it. */
struct graph *graph_create(struct histogram *histogram, const struct graph_opts *opts, struct output *output);
void graph_destroy(struct graph *graph);
DEFINE_OWNED(graph)

void graph_print(struct graph *graph, const struct entry *entry);

/** A frame's name as graphs show it. */
void step_append(struct histogram *histogram, const struct step *step, GString *out);
