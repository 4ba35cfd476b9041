/* Prints the call tree under an entry of the table, in the forms of perf's -g. */
#pragma once

#include "report/output/output.h"
#include "report/views/table/call_tree.h"
#include "report/views/table/graph_opts.h"

struct graph;

/** NULL for a histogram without `graphs`. @opts must have its defaults filled in. All three must outlive it. */
struct graph *graph_create(struct histogram *histogram, const struct graph_opts *opts, struct output *output);
/** For another thread, which prints other entries to @output. @graph may be NULL, and must outlive it. */
struct graph *graph_share(const struct graph *graph, struct output *output);
void graph_destroy(struct graph *graph);
DEFINE_OWNED(graph)

void graph_print(struct graph *graph, const struct entry *entry);

/** A frame's name as graphs show it. */
void step_append(struct histogram *histogram, uint32_t index, GString *out);
