#include "report/views/annotate/print.h"

#include <inttypes.h>

static const struct {
	const char *title;
	int width;
} measures[] = {
	[SHOW_PERCENT] = { "Percent", 8 },
	[SHOW_SAMPLES] = { "Samples", 8 },
	[SHOW_PERIOD] = { "Period", 12 },
};

static void print_measure(struct output *output, const struct annotation *annotation,
			  const struct annotation_line *line, enum annotation_measure measure)
{
	double percent = annotation_percent(annotation, line);

	if (percent >= WARM_PERCENT)
		output_colour(output, percent >= HOT_PERCENT ? COLOUR_RED : COLOUR_GREEN);
	if (measure == SHOW_PERCENT)
		text_hundredths(output->text, percent, measures[measure].width);
	else
		text_unsigned(output->text, measure == SHOW_SAMPLES ? line->samples : line->period,
			      measures[measure].width);
	if (percent >= WARM_PERCENT)
		output_colour(output, COLOUR_RESET);
}

static void print_source(struct output *output, const struct annotation_line *line, int place_width)
{
	text_padded(output->text, line->place, line->text[0] ? -(place_width + 2) : 0);
	text_string(output->text, line->text);
	output_end_line(output);
}

static int compare_periods(const void *left, const void *right)
{
	const struct annotation_line *a = *(void *const *)left, *b = *(void *const *)right;

	return (a->period < b->period) - (a->period > b->period);
}

static void print_summary(struct output *output, const struct annotation *annotation, enum annotation_measure measure,
			  int place_width)
{
	g_autoptr(GPtrArray) sampled = g_ptr_array_new();

	for (size_t i = 0; i < annotation->lines->len; i++) {
		struct annotation_line *line = &g_array_index(annotation->lines, struct annotation_line, i);

		if (line->kind == ANNOTATION_SOURCE && line->samples && !line->repeated)
			g_ptr_array_add(sampled, line);
	}
	g_ptr_array_sort(sampled, compare_periods);
	for (size_t i = 0; i < sampled->len; i++) {
		print_measure(output, annotation, g_ptr_array_index(sampled, i), measure);
		text_string(output->text, "   ");
		print_source(output, g_ptr_array_index(sampled, i), place_width);
	}
	if (sampled->len)
		output_end_line(output);
}

static int widest_place(const struct annotation *annotation)
{
	size_t width = 0;

	for (size_t i = 0; i < annotation->lines->len; i++)
		width = MAX(width, strlen(g_array_index(annotation->lines, struct annotation_line, i).place ?: ""));
	return width;
}

static void print_listing(struct output *output, const struct annotation *annotation, enum annotation_measure measure,
			  int place_width)
{
	for (size_t i = 0; i < annotation->lines->len; i++) {
		const struct annotation_line *line = &g_array_index(annotation->lines, struct annotation_line, i);

		if (line->kind == ANNOTATION_SOURCE) {
			text_padded(output->text, ": ", measures[measure].width + 3);
			print_source(output, line, place_width);
			continue;
		}
		print_measure(output, annotation, line, measure);
		text_string(output->text, " :   ");
		text_hex(output->text, line->vaddr, 0);
		text_string(output->text, ":   ");
		text_string(output->text, line->text);
		output_end_line(output);
	}
}

void annotation_print(struct output *output, const struct annotation *annotation, struct annotation_heading heading,
		      enum annotation_measure measure)
{
	int width = measures[measure].width, place_width = widest_place(annotation);
	g_autofree char *title =
		g_strdup_printf("Source code & Disassembly of %s for %s (%" PRIu64 " samples, percent: local period)",
				heading.object, heading.event, annotation->samples);

	output_printf(output, "%*s |\t%s\n", width, measures[measure].title, title);
	text_repeat(output->text, '-', 2 * 8 + strlen(title));
	output_end_line(output);
	print_summary(output, annotation, measure, place_width);
	for (size_t i = 0; i < annotation->notes->len; i++)
		output_printf(output, "%*s : note: %s\n", width, "",
			      (const char *)g_ptr_array_index(annotation->notes, i));
	output_printf(output, "%*s : <%s>:\n", width, "", heading.function);
	print_listing(output, annotation, measure, place_width);
}
