#include "report/views/table/graph.h"

#define MARGIN "            "
#define LEVEL_WIDTH 11

struct graph {
	struct histogram *histogram;
	const struct graph_opts *opts;
	struct output *output;
	struct call_trees *trees;
	uint64_t total, least_period;
	GString *prefix;	 /* what a line starts with at the present depth */
	struct id_map names;	 /* by step, on first use */
	bool starts_with_symbol; /* so a tree need not repeat it */
};

struct graph *graph_create(struct histogram *histogram, const struct graph_opts *opts, struct output *output)
{
	if (!histogram->opts.graphs)
		return NULL;

	struct graph *graph = g_new(struct graph, 1);
	uint64_t total = g_array_index(histogram->totals, struct weight, 0).period;
	const struct table_column *column = histogram->opts.layout->columns;
	const struct table_column *symbol = table_layout_find(histogram->opts.layout, "symbol");

	*graph = (struct graph){ histogram, opts, output, .total = total, .prefix = g_string_new(NULL) };
	if (opts->form != GRAPH_FRACTAL)
		graph->least_period = total * MIN(opts->least_percent, 100) / 100;
	graph->trees = call_trees_create(histogram, opts->callers_first == CHOICE_YES, graph->least_period);
	while (symbol && !column->key)
		column++;
	graph->starts_with_symbol = column == symbol;
	return graph;
}

struct graph *graph_share(const struct graph *graph, struct output *output)
{
	struct graph *shared = graph ? g_memdup2(graph, sizeof(*graph)) : NULL;

	if (shared) {
		shared->output = output;
		shared->trees = call_trees_share(graph->trees);
		shared->prefix = g_string_new(NULL);
		shared->names = (struct id_map){ 0 };
	}
	return shared;
}

void graph_destroy(struct graph *graph)
{
	if (!graph)
		return;
	id_map_deinit_full(&graph->names, g_free);
	call_trees_destroy(graph->trees);
	g_string_free(graph->prefix, TRUE);
	g_free(graph);
}

void step_append(struct histogram *histogram, uint32_t index, GString *out)
{
	struct step step = histogram_step(histogram, index);

	label_append(histogram->keys.labels, step.label, out);
	if (histogram->opts.frames_by_line && step.label != LABEL_CUT) {
		text_char(out, ' ');
		text_string(out, site_source_line(&histogram->keys, step.site));
	}
}

static const char *name_at(struct graph *graph, const struct call_node *node, uint32_t index)
{
	uint32_t step = call_node_step(graph->trees, node, index);
	char *name = id_map_get(&graph->names, step);

	if (!name) {
		GString *text = g_string_new(NULL);

		step_append(graph->histogram, step, text);
		name = g_string_free(text, FALSE);
		id_map_set(&graph->names, step, name);
	}
	return name;
}

static void append_value(const struct graph *graph, struct weight weight, uint64_t total)
{
	GString *text = graph->output->text;

	if (graph->opts->value == GRAPH_PERCENT)
		text_percent(text, total ? 100.0 * weight.period / total : 0, 0);
	else
		text_unsigned(text, graph->opts->value == GRAPH_PERIOD ? weight.period : weight.samples, 0);
}

static void print_line(struct graph *graph, const char *lead, const char *name)
{
	text_bytes(graph->output->text, graph->prefix->str, graph->prefix->len);
	text_string(graph->output->text, lead);
	text_string(graph->output->text, name);
	output_end_line(graph->output);
}

static struct weight passing_on(const struct call_node *node)
{
	return (struct weight){ node->weight.samples - node->own.samples, node->weight.period - node->own.period };
}

static GArray *children_of(struct graph *graph, const struct call_node *node)
{
	bool fractal = graph->opts->form == GRAPH_FRACTAL;
	uint64_t least =
		fractal ? passing_on(node).period * MIN(graph->opts->least_percent, 100) / 100 : graph->least_period;

	return call_node_children(graph->trees, node, least);
}

static void print_branch_head(struct graph *graph, bool last, struct weight weight, uint64_t total, const char *name)
{
	text_bytes(graph->output->text, graph->prefix->str, graph->prefix->len);
	text_string(graph->output->text, last ? " --" : "|--");
	append_value(graph, weight, total);
	text_string(graph->output->text, "--");
	text_string(graph->output->text, name);
	output_end_line(graph->output);
}

/* @whole is what the children's weights are part of in a fractal graph. The depth is bounded by that of a stack. */
static void print_branches(struct graph *graph, const GArray *children, struct weight whole)
{
	bool fractal = graph->opts->form == GRAPH_FRACTAL;
	uint64_t total = fractal ? whole.period : graph->total;
	size_t prefix_length = graph->prefix->len;
	struct weight rest = whole;

	for (size_t i = 0; i < children->len && !graph->output->closed; i++) {
		const struct call_node *child = &g_array_index(children, struct call_node, i);

		rest.samples -= child->weight.samples;
		rest.period -= child->weight.period;

		bool last = i + 1 == children->len && (!fractal || !rest.period);
		g_autoptr(GArray) below = children_of(graph, child);

		print_line(graph, "|          ", "");
		print_branch_head(graph, last, child->weight, total, name_at(graph, child, 0));
		text_padded(graph->prefix, last ? "" : "|", -LEVEL_WIDTH);
		for (uint32_t frame = 1; frame < child->length; frame++)
			print_line(graph, "", name_at(graph, child, frame));
		print_branches(graph, below, passing_on(child));
		g_string_truncate(graph->prefix, prefix_length);
		if (i + 1 == graph->opts->most_chains)
			break;
	}
	if (fractal && rest.period && rest.period != whole.period)
		print_branch_head(graph, true, rest, total, "[...]");
}

static void print_tree(struct graph *graph, const struct entry *entry, const struct call_node *root,
		       struct weight whole)
{
	g_autoptr(GArray) children = children_of(graph, root);
	bool printed = children->len;

	g_string_assign(graph->prefix, MARGIN);
	if (children->len != 1 || g_array_index(children, struct call_node, 0).weight.period != whole.period) {
		print_branches(graph, children, whole);
	} else {
		/* A trunk that all of the entry's samples share needs no percentage. */
		const struct call_node *trunk = &g_array_index(children, struct call_node, 0);
		g_autoptr(GArray) below = children_of(graph, trunk);
		uint32_t first =
			graph->starts_with_symbol &&
			histogram_step(graph->histogram, call_node_step(graph->trees, trunk, 0)).place == entry->place;

		printed = first < trunk->length || below->len;
		if (first < trunk->length) {
			print_line(graph, "|", "");
			print_line(graph, "---", name_at(graph, trunk, first));
			text_string(graph->prefix, "   ");
		}
		for (uint32_t frame = first + 1; frame < trunk->length; frame++)
			print_line(graph, "", name_at(graph, trunk, frame));
		print_branches(graph, below, whole);
	}
	if (printed)
		output_end_line(graph->output);
}

/* A whole chain, as text. */
struct listed {
	struct weight weight;
	char *frames;
};

static void list_chains(struct graph *graph, const struct call_node *node, GArray *list)
{
	g_autoptr(GArray) children = children_of(graph, node);
	size_t prefix_length = graph->prefix->len;

	for (uint32_t frame = 0; frame < node->length; frame++) {
		if (graph->opts->form == GRAPH_FLAT) {
			g_string_append_printf(graph->prefix, "                %s\n", name_at(graph, node, frame));
		} else {
			size_t start = g_string_append(graph->prefix, graph->prefix->len ? ";" : "")->len;

			g_strdelimit(g_string_append(graph->prefix, name_at(graph, node, frame))->str + start, ";",
				     ':');
		}
	}
	if (node->own.samples && node->own.period >= graph->least_period)
		g_array_append_vals(list, &(struct listed){ node->own, g_strdup(graph->prefix->str) }, 1);
	for (size_t i = 0; i < children->len; i++)
		list_chains(graph, &g_array_index(children, struct call_node, i), list);
	g_string_truncate(graph->prefix, prefix_length);
}

static int heavier_first(const void *a_pointer, const void *b_pointer)
{
	const struct listed *a = a_pointer, *b = b_pointer;

	return (a->weight.period < b->weight.period) - (a->weight.period > b->weight.period);
}

static void print_list(struct graph *graph, const struct call_node *root)
{
	g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(struct listed));
	bool flat = graph->opts->form == GRAPH_FLAT;

	g_string_truncate(graph->prefix, 0);
	list_chains(graph, root, list);
	g_array_sort(list, heavier_first);
	for (size_t i = 0; i < list->len; i++) {
		g_autofree char *frames = g_array_index(list, struct listed, i).frames;

		if (graph->opts->most_chains && i >= graph->opts->most_chains)
			continue;
		text_string(graph->output->text, flat ? "           " : "");
		append_value(graph, g_array_index(list, struct listed, i).weight, graph->total);
		text_char(graph->output->text, flat ? '\n' : ' ');
		text_string(graph->output->text, frames);
		output_end_line(graph->output);
	}
}

void graph_print(struct graph *graph, const struct entry *entry)
{
	uint64_t period = histogram_weights(graph->histogram, entry, 0)->children;

	if (period < graph->least_period)
		return;

	struct call_node root = call_trees_root(graph->trees, entry);
	struct weight whole = { root.weight.samples, period };

	if (!root.strand_count)
		return;
	if (graph->opts->form == GRAPH_FLAT || graph->opts->form == GRAPH_FOLDED)
		print_list(graph, &root);
	else
		print_tree(graph, entry, &root, whole);
}
