#include "report/views/table/call_tree.h"

#include "format/prefetch.h"

#define STRANDS_AHEAD 16

/* The strands that share their next frame. */
struct group {
	uint32_t frame;
	uint32_t count, end;
	struct weight weight;
};

/* A strand on its way to the place of its group. */
struct sorted_strand {
	struct strand strand;
	uint32_t group;
};

struct call_trees {
	const struct histogram *histogram;
	ptrdiff_t direction; /* through a chain, which is leaf first */
	size_t *starts;	     /* of each entry's strands, by id, and then the end */
	struct strand *strands;
	bool borrows;		  /* those two */
	uint32_t *group_of_frame; /* plus one; zero between calls */
	GArray *groups, *scratch;
};

static struct weight weight_of(const struct call_trees *trees, const struct strand *strand)
{
	return g_array_index(trees->histogram->chain_weights, struct weight, strand->chain);
}

/* A strand and the entry that it belongs to. */
struct found {
	uint32_t entry, chain, skipped;
};

static GArray *find_strands(const struct call_trees *trees, uint64_t least_period)
{
	const struct histogram *histogram = trees->histogram;
	g_autofree bool *wanted = g_new0(bool, histogram->entries->len);
	g_autofree const struct entry **by_id = g_new(const struct entry *, histogram->entries->len);
	/* By place: the last chain that has been through it. Places of no wanted entry are never behind. */
	g_autofree uint32_t *marks = g_new(uint32_t, histogram->places->len);
	GArray *found = g_array_new(FALSE, FALSE, sizeof(struct found));

	for (size_t place = 0; place < histogram->places->len; place++)
		marks[place] = UINT32_MAX;
	for (size_t i = 0; i < histogram->entries->len; i++) {
		const struct entry *entry = histogram_entry(histogram, i);

		by_id[entry->id] = entry;
		wanted[entry->id] = histogram_weights(histogram, entry, 0)->children >= least_period;
		if (wanted[entry->id])
			marks[entry->place] = 0;
	}
	for (uint32_t index = 0; index < histogram->chains.count; index++) {
		struct chain chain = histogram_chain(&histogram->chains, index);

		if (wanted[chain.self])
			g_array_append_vals(found, &(struct found){ chain.self, index, 0 }, 1);
		for (uint32_t skipped = 0; histogram->opts.children && skipped < chain.count; skipped++) {
			uint32_t step = chain.steps[trees->direction > 0 ? skipped : chain.count - 1 - skipped];
			uint32_t place = histogram_step(histogram, step).place;

			if (place == NO_ID || marks[place] > index || place == by_id[chain.self]->place)
				continue;
			marks[place] = index + 1;

			uint32_t entry = histogram_entry_id(histogram, by_id[chain.self]->context, place);

			if (wanted[entry])
				g_array_append_vals(found, &(struct found){ entry, index, skipped }, 1);
		}
	}
	return found;
}

static void make_scratch(struct call_trees *trees)
{
	const struct histogram *histogram = trees->histogram;

	trees->group_of_frame =
		g_new0(uint32_t, MAX(labels_count(histogram->keys.labels), histogram_step_count(histogram)));
	trees->groups = g_array_new(FALSE, FALSE, sizeof(struct group));
	trees->scratch = g_array_new(FALSE, FALSE, sizeof(struct sorted_strand));
}

struct call_trees *call_trees_create(const struct histogram *histogram, bool callers_first, uint64_t least_period)
{
	struct call_trees *trees = g_new0(struct call_trees, 1);
	size_t entries = histogram->entries->len;

	trees->histogram = histogram;
	trees->direction = callers_first ? -1 : 1;
	make_scratch(trees);

	g_autoptr(GArray) all = find_strands(trees, least_period);
	const struct found *found = (const struct found *)all->data;

	trees->starts = g_new0(size_t, entries + 1);
	trees->strands = g_new(struct strand, all->len + 1);
	for (size_t i = 0; i < all->len; i++)
		trees->starts[found[i].entry]++;
	for (size_t entry = 1; entry <= entries; entry++)
		trees->starts[entry] += trees->starts[entry - 1];
	for (size_t i = all->len; i--;) {
		struct chain chain = histogram_chain(&histogram->chains, found[i].chain);
		uint32_t left = chain.count - found[i].skipped;

		trees->strands[--trees->starts[found[i].entry]] =
			(struct strand){ chain.steps + (callers_first ? left - 1 : found[i].skipped), left,
					 found[i].chain };
	}
	return trees;
}

struct call_trees *call_trees_share(const struct call_trees *trees)
{
	struct call_trees *shared = g_memdup2(trees, sizeof(*trees));

	shared->borrows = true;
	make_scratch(shared);
	return shared;
}

void call_trees_destroy(struct call_trees *trees)
{
	if (!trees)
		return;
	if (!trees->borrows) {
		g_free(trees->starts);
		g_free(trees->strands);
	}
	g_free(trees->group_of_frame);
	g_array_unref(trees->groups);
	g_array_unref(trees->scratch);
	g_free(trees);
}

struct call_node call_trees_root(struct call_trees *trees, const struct entry *entry)
{
	struct call_node root = {
		.strands = trees->strands + trees->starts[entry->id],
		.strand_count = trees->starts[entry->id + 1] - trees->starts[entry->id],
	};

	for (uint32_t i = 0; i < root.strand_count; i++)
		weight_add(&root.weight, weight_of(trees, &root.strands[i]));
	return root;
}

static uint32_t frame_at(const struct call_trees *trees, const uint32_t *step)
{
	return histogram_step(trees->histogram, *step).frame;
}

/* The node for a group, which takes all the frames that its @strands share, and moves them past those. */
static struct call_node make_node(const struct call_trees *trees, const struct group *group, struct strand *strands)
{
	struct call_node node = { strands[0].next, strands[0].left, group->weight, .strands = strands };
	uint32_t count = group->count;
	ptrdiff_t direction = trees->direction;

	for (uint32_t i = 1; i < count && node.length > 1; i++) {
		uint32_t shared = 1, most = MIN(node.length, strands[i].left);

		for (; shared < most; shared++) {
			const uint32_t *ours = node.first + direction * shared,
				       *theirs = strands[i].next + direction * shared;

			if (*ours != *theirs && frame_at(trees, ours) != frame_at(trees, theirs))
				break;
		}
		node.length = shared;
	}
	for (uint32_t i = 0; i < count; i++) {
		struct strand strand = strands[i];

		if (strand.left == node.length)
			weight_add(&node.own, weight_of(trees, &strand));
		else
			strands[node.strand_count++] = (struct strand){ strand.next + direction * node.length,
									strand.left - node.length, strand.chain };
	}
	return node;
}

/* Fill in the groups of a node's strands, and put the strands of each side by side. */
static void group_strands(struct call_trees *trees, struct strand *strands, uint32_t count)
{
	struct sorted_strand *sorted = (struct sorted_strand *)g_array_set_size(trees->scratch, count)->data;
	struct group *groups = (struct group *)g_array_set_size(trees->groups, 0)->data;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t frame = frame_at(trees, strands[i].next), *after = &trees->group_of_frame[frame];

		prefetch(strands[MIN(i + STRANDS_AHEAD, count - 1)].next);
		if (G_UNLIKELY(!*after)) {
			groups = (struct group *)g_array_append_vals(trees->groups, &(struct group){ frame }, 1)->data;
			*after = trees->groups->len;
		}
		sorted[i] = (struct sorted_strand){ strands[i], *after - 1 };
		groups[*after - 1].count++;
		weight_add(&groups[*after - 1].weight, weight_of(trees, &strands[i]));
	}
	for (uint32_t i = 0, start = 0; i < trees->groups->len; start += groups[i++].count) {
		groups[i].end = start;
		trees->group_of_frame[groups[i].frame] = 0;
	}
	for (uint32_t i = 0; i < count; i++)
		strands[groups[sorted[i].group].end++] = sorted[i].strand;
}

static int heavier_first(const void *a_pointer, const void *b_pointer)
{
	const struct call_node *a = a_pointer, *b = b_pointer;

	return (a->weight.period < b->weight.period) - (a->weight.period > b->weight.period);
}

GArray *call_node_children(struct call_trees *trees, const struct call_node *node, uint64_t least_period)
{
	GArray *children = g_array_new(FALSE, FALSE, sizeof(struct call_node));

	group_strands(trees, node->strands, node->strand_count);
	for (size_t i = 0; i < trees->groups->len; i++) {
		const struct group *group = &g_array_index(trees->groups, struct group, i);

		if (group->weight.period >= least_period) {
			struct call_node child = make_node(trees, group, node->strands + group->end - group->count);

			g_array_append_val(children, child);
		}
	}
	g_array_sort(children, heavier_first);
	return children;
}

uint32_t call_node_step(const struct call_trees *trees, const struct call_node *node, uint32_t index)
{
	return node->first[trees->direction * index];
}
