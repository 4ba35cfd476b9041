#include "report/stacks/stack_tree.h"

#define NO_CAPTION UINT32_MAX

static node_id child_of(struct stack_tree *tree, node_id parent, caption_id caption)
{
	node_id id = pair_table_intern(&tree->table, parent, caption);

	if (G_UNLIKELY(id == tree->nodes->len))
		g_array_append_vals(tree->nodes, &(struct stack_node){ parent, caption }, 1);
	return id;
}

struct stack_tree *stack_tree_create(enum caption_match match)
{
	struct stack_tree *tree = g_new0(struct stack_tree, 1);

	tree->captions = captions_create(match);
	tree->nodes = growing_array_new(sizeof(struct stack_node));
	child_of(tree, NODE_ROOT, NO_CAPTION);
	return tree;
}

void stack_tree_destroy(struct stack_tree *tree)
{
	if (!tree)
		return;
	captions_destroy(tree->captions);
	pair_table_deinit(&tree->table);
	g_array_unref(tree->nodes);
	g_free(tree);
}

/* One step down from the root on the last stack that was added. The next stack mostly starts the same way. */
struct step {
	node_id from, to;
	location_id location;
};

/* Where a stack was last added. Most stacks have one command, however many threads and times they have. */
struct placed {
	node_id root, leaf;
};

struct adder {
	struct stack_tree *tree;
	const struct labels *labels;
	const caption_id *captions; /* by label */
	GArray *steps;
	struct placed *placed; /* by stack */
};

static node_id add_stack(struct adder *adder, node_id node, struct stack stack)
{
	if (stack.cut)
		node = child_of(adder->tree, node, adder->captions[LABEL_CUT]);
	if (adder->steps->len < stack.depth)
		g_array_set_size(adder->steps, stack.depth);
	for (size_t depth = 0; depth < stack.depth; depth++) {
		struct step *step = &g_array_index(adder->steps, struct step, depth);
		location_id location = stack.frames[stack.depth - 1 - depth];

		if (!step->to || step->from != node || step->location != location) {
			struct label_span span = labels_of(adder->labels, location);

			*step = (struct step){ node, node, location };
			while (span.count)
				step->to = child_of(adder->tree, step->to, adder->captions[span.ids[--span.count]]);
		}
		node = step->to;
	}
	return node;
}

static node_id add_row(struct adder *adder, node_id root, const struct profile *profile, const struct row *row)
{
	struct placed *placed = &adder->placed[row->stack];

	if (!row->stack || !placed->leaf || placed->root != root)
		*placed = (struct placed){ root, add_stack(adder, root, profile_row_stack(profile, row)) };
	return placed->leaf;
}

node_id *stack_tree_add(struct stack_tree *tree, const struct selection *selection, bool under_commands)
{
	const struct profile *profile = selection->profile;
	g_autofree caption_id *captions = captions_add_labels(tree->captions, selection->labels);
	g_autofree node_id *roots = g_new0(node_id, profile_key_count(profile));
	g_autoptr(GArray) steps = g_array_new(FALSE, TRUE, sizeof(struct step));
	g_autofree struct placed *placed = g_new0(struct placed, profile_stack_count(profile) + 1);
	struct adder adder = { tree, selection->labels, captions, steps, placed };
	node_id *nodes = g_new0(node_id, profile->rows->len);

	for (const struct row *row = NULL; (row = selection_next(selection, row));) {
		if (under_commands && roots[row->key] == NODE_ROOT)
			roots[row->key] =
				child_of(tree, NODE_ROOT,
					 captions_add_command(tree->captions, profile_text(profile, row, COLUMN_COMM)));
		nodes[selection_row_index(selection, row)] = add_row(&adder, roots[row->key], profile, row);
	}
	return nodes;
}

void stack_tree_weigh(const struct selection *selection, const node_id *nodes, uint64_t *periods)
{
	for (const struct row *row = NULL; (row = selection_next(selection, row));)
		periods[nodes[selection_row_index(selection, row)]] += row->period;
}
