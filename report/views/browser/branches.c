#include "report/views/browser/branches.h"

#define HOT_PATH_LINES 8 /* so that the callees stay in sight below the callers */

struct branches {
	const struct histogram *histogram;
	bool callers_first;
	double least_percent;
	struct call_trees *trees[2]; /* by whether callers come first; made on first use */
	struct branch_node **roots;  /* by entry id */
	GPtrArray *all;		     /* owns the nodes, which nest too deeply to be freed by recursion */
};

static void branch_free(void *pointer)
{
	struct branch_node *branch = pointer;

	g_clear_pointer(&branch->children, g_ptr_array_unref);
	g_free(branch);
}

struct branches *branches_create(const struct histogram *histogram, bool callers_first, double least_percent)
{
	struct branches *branches = g_new(struct branches, 1);

	*branches = (struct branches){ histogram, callers_first, least_percent,
				       .roots = g_new0(struct branch_node *, histogram->entries->len),
				       .all = g_ptr_array_new_with_free_func(branch_free) };
	return branches;
}

void branches_destroy(struct branches *branches)
{
	if (!branches)
		return;
	g_ptr_array_unref(branches->all);
	call_trees_destroy(branches->trees[false]);
	call_trees_destroy(branches->trees[true]);
	g_free(branches->roots);
	g_free(branches);
}

struct branch_node *branches_find(const struct branches *branches, const struct entry *entry)
{
	return branches->roots[entry->id];
}

static struct branch_node *add_branch(struct branches *branches, struct branch_node branch)
{
	struct branch_node *added = g_memdup2(&branch, sizeof(branch));

	g_ptr_array_add(branches->all, added);
	return added;
}

static struct branch_node whole_tree(struct branches *branches, const struct entry *entry, bool callers_first)
{
	struct call_trees **trees = &branches->trees[callers_first];

	if (!*trees)
		*trees = call_trees_create(branches->histogram, callers_first, 0);
	return (struct branch_node){ call_trees_root(*trees, entry), *trees };
}

/* Only what lies beyond the entry's own frame: its callees if callers come first, else its callers. */
static void add_side(struct branches *branches, const struct entry *entry, struct branch_node *root, bool callers_first)
{
	struct branch_node side = whole_tree(branches, entry, callers_first);
	ptrdiff_t direction = callers_first ? -1 : 1;
	uint32_t kept = 0;

	for (uint32_t i = 0; i < side.node.strand_count; i++) {
		struct strand strand = side.node.strands[i];
		uint32_t passed = 0;

		while (passed < strand.left &&
		       histogram_step(branches->histogram, strand.next[direction * passed++]).place != entry->place)
			continue;
		if (passed < strand.left)
			side.node.strands[kept++] =
				(struct strand){ strand.next + direction * passed, strand.left - passed, strand.chain };
	}
	side.node.strand_count = kept;
	side.title = callers_first ? "callees" : "callers";
	root->node.weight = side.node.weight;
	if (kept)
		g_ptr_array_add(root->children, add_branch(branches, side));
}

static struct branch_node *make_root(struct branches *branches, const struct entry *entry)
{
	const struct histogram_opts *opts = &branches->histogram->opts;

	if (!opts->children || !table_layout_find(opts->layout, "symbol"))
		return add_branch(branches, whole_tree(branches, entry, branches->callers_first));

	struct branch_node *root = add_branch(branches, (struct branch_node){ .children = g_ptr_array_new() });

	add_side(branches, entry, root, false);
	add_side(branches, entry, root, true);
	return root;
}

static void make_children(struct branches *branches, struct branch_node *branch, uint64_t least_period)
{
	g_autoptr(GArray) nodes = call_node_children(branch->trees, &branch->node, least_period);

	branch->children = g_ptr_array_new();
	for (size_t i = 0; i < nodes->len; i++)
		g_ptr_array_add(branch->children,
				add_branch(branches, (struct branch_node){ g_array_index(nodes, struct call_node, i),
									   branch->trees }));
}

void branches_open(struct branches *branches, const struct entry *entry, struct branch_node *branch, bool all)
{
	struct branch_node **root = &branches->roots[entry->id];
	g_autoptr(GPtrArray) waiting = g_ptr_array_new();

	if (!*root)
		*root = make_root(branches, entry);

	uint64_t least_period = (uint64_t)((double)(*root)->node.weight.period * branches->least_percent / 100);
	size_t opened_lines = 0;

	g_ptr_array_add(waiting, branch ?: *root);
	while (waiting->len) {
		struct branch_node *parent = g_ptr_array_steal_index(waiting, waiting->len - 1);

		parent->is_open = true;
		if (!parent->children)
			make_children(branches, parent, least_period);
		opened_lines = (parent->title ? 0 : opened_lines) + parent->node.length + parent->children->len;
		for (size_t i = 0; i < parent->children->len; i++) {
			struct branch_node *child = parent->children->pdata[i];
			bool is_hot = child->node.weight.period > parent->node.weight.period / 2;

			if (all || child->title || (is_hot && opened_lines < HOT_PATH_LINES))
				g_ptr_array_add(waiting, child);
		}
	}
}
