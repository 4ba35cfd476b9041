/* The picture: the page's first view, without a script. */
#include "report/views/flame/flame.h"

#include <math.h>

#define PICTURE_WIDTH 1200
#define MARGIN 10
#define HEADING_HEIGHT 56
#define ROW_HEIGHT 18
#define CHARACTER_WIDTH 6.7 /* of an 11-pixel monospaced font */
#define TEXT_INSET 3
#define NARROWEST_BOX 0.4
#define SHADES 4

struct box {
	node_id node, parent;
	double period, old_period; /* with all below it */
};

struct place {
	double next_x; /* where the next child goes */
	unsigned depth;
};

static const uint32_t shades[CAPTION_KIND_COUNT][SHADES] = {
	[CAPTION_USER] = { 0xf7c873, 0xf5b961, 0xf9d489, 0xf3b070 },
	[CAPTION_KERNEL] = { 0xf29b8f, 0xef8f86, 0xf4a89b, 0xee9a9c },
	[CAPTION_JIT] = { 0x9ad693, 0x8ccf8c, 0xa9dc9c, 0x90d4a0 },
	[CAPTION_INLINE] = { 0x96cdf0, 0x88c3ec, 0xa5d6f2, 0x9cc5f0 },
	[CAPTION_OTHER] = { 0xcfd3da, 0xc7ccd4, 0xd6d9df, 0xcbd0d8 },
};

/* The period of each node with all below it. */
static uint64_t *weigh(const struct stack_tree *tree, const struct flame_side *side)
{
	uint64_t *periods = g_new0(uint64_t, stack_tree_count(tree));

	if (side->selection)
		stack_tree_weigh(side->selection, side->row_nodes, periods);
	for (node_id id = stack_tree_count(tree) - 1; id != NODE_ROOT; id--)
		periods[stack_tree_at(tree, id).parent] += periods[id];
	return periods;
}

static int compare_boxes(gconstpointer left, gconstpointer right)
{
	const struct box *a = left, *b = right;

	if (a->parent != b->parent)
		return a->parent < b->parent ? -1 : 1;
	return (a->period < b->period) - (a->period > b->period);
}

/* The boxes that are wide enough to see. The root is first, and a box follows its parent and its wider siblings. */
static GArray *visible_boxes(const struct flame *flame)
{
	g_autofree uint64_t *periods = weigh(flame->tree, &flame->new);
	g_autofree uint64_t *old_periods = weigh(flame->tree, &flame->old);
	double least = (double)periods[NODE_ROOT] * NARROWEST_BOX / (PICTURE_WIDTH - 2 * MARGIN);
	GArray *boxes = g_array_new(FALSE, FALSE, sizeof(struct box));

	for (node_id id = NODE_ROOT; id < stack_tree_count(flame->tree); id++) {
		struct box box = { id, stack_tree_at(flame->tree, id).parent, (double)periods[id] / flame->new.runs,
				   (double)old_periods[id] / flame->old.runs };

		if (periods[id] && (double)periods[id] >= least)
			g_array_append_val(boxes, box);
	}
	g_array_sort(boxes, compare_boxes); /* stable, so the root stays ahead of an only child */
	return boxes;
}

/* From grey to red for more and to blue for less, in full once the period has doubled or halved. */
static uint32_t change_colour(const struct box *box)
{
	const uint32_t same = 0xe3e5e9, changed = box->period > box->old_period ? 0xf0665a : 0x5aa0f0;
	double strength = MIN(1, 2 * fabs(box->period - box->old_period) / MAX(box->period, box->old_period));
	uint32_t colour = 0;

	for (unsigned shift = 0; shift < 24; shift += 8)
		colour |=
			(uint32_t)lround((same >> shift & 0xff) * (1 - strength) + (changed >> shift & 0xff) * strength)
			<< shift;
	return colour;
}

static void write_text(struct output *output, const char *text, ptrdiff_t size)
{
	g_autofree char *markup = g_markup_escape_text(text, size);

	text_string(output->text, markup);
}

static void write_name(struct output *output, const char *name, double x, unsigned y, double width)
{
	long room = (long)((width - 2 * TEXT_INSET) / CHARACTER_WIDTH);
	const char *end = name;

	if (room < 3)
		return;
	for (long used = 0; *end; end = g_utf8_next_char(end)) {
		used += g_unichar_iswide(g_utf8_get_char(end)) ? 2 : 1;
		if (used > room)
			break;
	}
	output_printf(output, "<text x=\"%.1f\" y=\"%u\">", x + TEXT_INSET, y + ROW_HEIGHT - 5);
	write_text(output, name, (*end ? g_utf8_prev_char(end) : end) - name);
	text_string(output->text, *end ? "…</text>" : "</text>");
}

static void write_box(struct output *output, const struct flame *flame, const struct box *box, double total, double x,
		      unsigned depth)
{
	static const struct caption all = { "all", NULL, CAPTION_OTHER };
	const struct caption *caption =
		box->node == NODE_ROOT
			? &all
			: captions_at(flame->tree->captions, stack_tree_at(flame->tree, box->node).caption);
	uint32_t colour =
		flame->old.selection ? change_colour(box) : shades[caption->kind][g_str_hash(caption->name) % SHADES];
	double width = box->period / total * (PICTURE_WIDTH - 2 * MARGIN);
	unsigned y = HEADING_HEIGHT + depth * ROW_HEIGHT;

	text_string(output->text, "<g><title>");
	write_text(output, caption->name, -1);
	output_printf(output, " (%.2f%%", 100 * box->period / total);
	if (flame->old.selection && box->old_period > 0)
		output_printf(output, ", %+.1f%% on before", 100 * (box->period / box->old_period - 1));
	else if (flame->old.selection)
		text_string(output->text, ", new");
	output_printf(output, ")</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"#%06x\"/>", x, y,
		      width > 2 ? width - 0.7 : width, ROW_HEIGHT - 1, colour);
	write_name(output, caption->name, x, y, width);
	text_string(output->text, "</g>\n");
}

static void write_key(struct output *output, unsigned place_from_right, const char *name, uint32_t colour)
{
	unsigned x = PICTURE_WIDTH - MARGIN - 70 * place_from_right;

	output_printf(
		output,
		"<rect x=\"%u\" y=\"35\" width=\"10\" height=\"10\" fill=\"#%06x\"/><text x=\"%u\" y=\"44\">%s</text>\n",
		x, colour, x + 14, name);
}

static void write_heading(struct output *output, const struct flame *flame, unsigned rows)
{
	const struct selection *selection = flame->new.selection;
	unsigned height = HEADING_HEIGHT + rows * ROW_HEIGHT + MARGIN;

	output_printf(output,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\" "
		      "font-family=\"ui-monospace, 'DejaVu Sans Mono', monospace\" font-size=\"11\" fill=\"#1c2027\">\n"
		      "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		      "<text x=\"%d\" y=\"24\" font-size=\"15\" font-weight=\"bold\">",
		      PICTURE_WIDTH, height, PICTURE_WIDTH, height, MARGIN);
	write_text(output, flame->title, -1);
	output_printf(output, "</text>\n<text x=\"%d\" y=\"44\">%" G_GUINT64_FORMAT " samples of ", MARGIN,
		      selection->samples);
	write_text(output, selection->event->name, -1);
	text_string(output->text, "</text>\n");
	if (flame->old.selection) {
		write_key(output, 2, "More", change_colour(&(struct box){ .period = 1 }));
		write_key(output, 1, "Less", change_colour(&(struct box){ .old_period = 1 }));
		return;
	}
	for (enum caption_kind kind = 0; kind < CAPTION_OTHER; kind++)
		write_key(output, CAPTION_OTHER - kind, caption_kind_name(kind), shades[kind][0]);
}

void flame_write_svg(struct output *output, const struct flame *flame)
{
	g_autoptr(GArray) visible = visible_boxes(flame);
	g_autofree struct place *places = g_new0(struct place, stack_tree_count(flame->tree));
	const struct box *boxes = (const struct box *)visible->data;
	unsigned deepest = 0;

	for (size_t i = 1; i < visible->len; i++) {
		places[boxes[i].node].depth = places[boxes[i].parent].depth + 1;
		deepest = MAX(deepest, places[boxes[i].node].depth);
	}
	write_heading(output, flame, deepest + 1);
	places[NODE_ROOT].next_x = MARGIN;
	for (size_t i = 0; i < visible->len; i++) {
		struct place *place = &places[boxes[i].node], *parent = &places[boxes[i].parent];

		place->next_x = parent->next_x;
		write_box(output, flame, &boxes[i], boxes[0].period, place->next_x, place->depth);
		if (i)
			parent->next_x += boxes[i].period / boxes[0].period * (PICTURE_WIDTH - 2 * MARGIN);
	}
	text_string(output->text, "</svg>\n");
}
