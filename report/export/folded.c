/* A line per distinct stack: "command;outermost;...;leaf period". */
#include "report/export/formats.h"
#include "report/stacks/stack_tree.h"

/* The text of each caption, without the format's separator. */
static GString **make_words(const struct captions *captions)
{
	GString **words = g_new(GString *, captions_count(captions));

	for (caption_id id = 0; id < captions_count(captions); id++) {
		words[id] = g_string_new(captions_at(captions, id)->name);
		g_strdelimit(words[id]->str, ";", ':');
	}
	return words;
}

static void write_stack(GString *text, const struct stack_tree *tree, GString *const *words, node_id leaf)
{
	size_t size = 0;

	for (node_id id = leaf; id != NODE_ROOT; id = stack_tree_at(tree, id).parent)
		size += words[stack_tree_at(tree, id).caption]->len + 1;

	char *end = text_extend(text, size) + size;

	for (node_id id = leaf; id != NODE_ROOT; id = stack_tree_at(tree, id).parent) {
		const GString *word = words[stack_tree_at(tree, id).caption];

		*--end = id == leaf ? ' ' : ';';
		end -= word->len;
		memcpy(end, word->str, word->len);
	}
}

static void write_folded(struct output *output, const struct selection *selection)
{
	OWNED(stack_tree) tree = stack_tree_create(MATCH_BY_NAME);
	g_autofree node_id *nodes = stack_tree_add(tree, selection, true);
	g_autofree uint64_t *periods = g_new0(uint64_t, stack_tree_count(tree));
	g_autofree GString **words = make_words(tree->captions);

	stack_tree_weigh(selection, nodes, periods);
	for (node_id id = NODE_ROOT + 1; id < stack_tree_count(tree) && !output->closed; id++) {
		if (!periods[id])
			continue;
		write_stack(output->text, tree, words, id);
		text_unsigned(output->text, periods[id], 0);
		output_end_line(output);
	}
	for (caption_id id = 0; id < captions_count(tree->captions); id++)
		g_string_free(words[id], TRUE);
}

const struct export_format folded_format = {
	.name = "folded",
	.needs = { .columns = COLUMN_BIT(COLUMN_COMM), .stacks = true, .detail = DETAIL_INLINES },
	.write = write_folded,
};
