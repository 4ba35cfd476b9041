#include "report/views/diff/print.h"

#include "common/cli/escape.h"
#include "report/output/json.h"

#define JSON_VERSION 1
#define OBJECT_HEADING "Shared Object"
#define PERIOD_WIDTH 14

static size_t shown_count(const struct difference *difference)
{
	const GArray *changes = difference->comparison->changes;
	size_t count = 0;

	while (count < changes->len &&
	       comparison_percent(difference->comparison,
				  fabs(change_period(&g_array_index(changes, struct change, count)))) >=
		       difference->least_percent)
		count++;
	return count;
}

static const struct change *change_at(const struct difference *difference, size_t index)
{
	return &g_array_index(difference->comparison->changes, struct change, index);
}

static const struct caption *caption_of(const struct difference *difference, const struct change *change)
{
	return captions_at(difference->captions, change->function);
}

static char *input_name(const struct selection *side, size_t index)
{
	return escape_name(((const struct input *)side->inputs->list->pdata[index])->name);
}

static void print_period(struct output *output, const struct difference *difference, double period, int width)
{
	if (difference->new->is_time)
		text_hundredths(output->text, period / 1e6, width);
	else
		text_unsigned(output->text, (uint64_t)round(period), width);
}

static void print_side(struct output *output, const struct difference *difference, const char *title,
		       const struct selection *side, const struct estimate *total)
{
	output_printf(output, "# %s: ", title);
	print_period(output, difference, total->period, 0);
	output_printf(output, "%s%s, %" G_GUINT64_FORMAT " samples in", difference->new->is_time ? " ms" : "",
		      total->runs > 1 ? " a run" : "", side->samples);
	for (size_t i = 0; i < total->runs; i++) {
		g_autofree char *name = input_name(side, i);

		output_printf(output, "%s %s", i ? "," : "", name);
	}
	output_end_line(output);
}

static void print_headings(struct output *output, const struct difference *difference, int object_width)
{
	const struct comparison *comparison = difference->comparison;
	const struct change *total = &comparison->total;
	bool is_time = difference->new->is_time;

	output_printf(output, "# Event '%s'\n", difference->new->event->name);
	print_side(output, difference, "Old", difference->old, &total->in.old);
	print_side(output, difference, "New", difference->new, &total->in.new);
	output_printf(output, "# Total: %+.2f%%, %s the noise of %.2f%%\n",
		      comparison_percent(comparison, change_period(total)),
		      change_is_significant(total) ? "beyond" : "within", comparison_percent(comparison, total->noise));
	output_printf(output, "#\n# %sPercentages are of the old total. ~ marks a change within the noise.\n#\n",
		      difference->new->profile->opts.stacks ? "Functions include their callees. " : "");
	output_printf(output, "#%8s  %8s%*s%*s  %-*s  Symbol\n", "Change", "Noise", PERIOD_WIDTH,
		      is_time ? "Old (ms)" : "Old", PERIOD_WIDTH, is_time ? "New (ms)" : "New", object_width,
		      OBJECT_HEADING);
	output_printf(output, "#\n");
}

static void print_change(struct output *output, const struct difference *difference, const struct change *change,
			 int object_width)
{
	const struct caption *caption = caption_of(difference, change);
	double percent = comparison_percent(difference->comparison, change_period(change));
	bool is_significant = change_is_significant(change);

	if (is_significant)
		output_colour(output, percent > 0 ? COLOUR_RED : COLOUR_GREEN);
	output_printf(output, "%+8.2f%%", percent);
	if (is_significant)
		output_colour(output, COLOUR_RESET);
	text_string(output->text, is_significant ? "  " : " ~");
	text_percent(output->text, comparison_percent(difference->comparison, change->noise), 7);
	text_char(output->text, ' ');
	print_period(output, difference, change->in.old.period, PERIOD_WIDTH - 1);
	text_char(output->text, ' ');
	print_period(output, difference, change->in.new.period, PERIOD_WIDTH - 1);
	text_string(output->text, "  ");
	text_padded(output->text, caption->object->name, -object_width);
	text_string(output->text, caption->kind == CAPTION_KERNEL ? "  [k] " : "  [.] ");
	text_string(output->text, caption->name);
	output_end_line(output);
}

void difference_print(struct output *output, const struct difference *difference)
{
	size_t count = shown_count(difference), object_width = strlen(OBJECT_HEADING);

	for (size_t i = 0; i < count; i++)
		object_width =
			MAX(object_width, strlen(caption_of(difference, change_at(difference, i))->object->name));
	if (!difference->new->input.quiet)
		print_headings(output, difference, (int)object_width);
	for (size_t i = 0; i < count && !output->closed; i++)
		print_change(output, difference, change_at(difference, i), (int)object_width);
}

static json_t *side_json(const struct selection *side)
{
	json_t *files = json_array();

	for (size_t i = 0; i < side->inputs->list->len; i++) {
		g_autofree char *name = input_name(side, i);

		json_array_append_new(files, json_string(name));
	}
	return json_pack("{so sI}", "files", files, "samples", (json_int_t)side->samples);
}

static json_t *change_json(const struct difference *difference, const struct change *change)
{
	const struct comparison *comparison = difference->comparison;
	const struct caption *caption = change == &comparison->total ? NULL : caption_of(difference, change);

	return json_pack("{ss* ss* sI sI sf sf sb}", "symbol", caption ? caption->name : NULL, "object",
			 caption ? caption->object->name : NULL, "old", (json_int_t)llround(change->in.old.period),
			 "new", (json_int_t)llround(change->in.new.period), "change_percent",
			 comparison_percent(comparison, change_period(change)), "noise_percent",
			 comparison_percent(comparison, change->noise), "significant", change_is_significant(change));
}

static json_t *judgement_json(const struct difference *difference)
{
	static const char *const verdicts[] = { [OUTCOME_PASS] = "pass",
						[OUTCOME_REGRESSION] = "regression",
						[OUTCOME_TOO_FEW_SAMPLES] = "too-few-samples" };

	return json_pack("{ss sf}", "verdict", verdicts[difference->judgement->outcome], "limit_percent",
			 difference->limit_percent);
}

void difference_print_json(struct output *output, const struct difference *difference)
{
	const size_t flags = JSON_REAL_PRECISION(6);
	size_t count = shown_count(difference);
	json_t *summary =
		json_pack("{si ss ss so so so}", "version", JSON_VERSION, "event", difference->new->event->name, "unit",
			  difference->new->is_time ? "ns" : "events", "old", side_json(difference->old), "new",
			  side_json(difference->new), "total", change_json(difference, &difference->comparison->total));

	if (difference->judgement)
		json_object_update_new(summary, judgement_json(difference));
	text_char(output->text, '{');
	output_json(output, summary, flags | JSON_EMBED);
	text_string(output->text, ", \"functions\": [");
	for (size_t i = 0; i < count && !output->closed; i++) {
		text_string(output->text, i ? ",\n" : "\n");
		output_json(output, change_json(difference, change_at(difference, i)), flags);
	}
	text_string(output->text, "\n]}\n");
}
