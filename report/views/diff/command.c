#include "common/cli/message.h"
#include "report/commands.h"
#include "report/views/diff/print.h"

#define EXIT_REGRESSION 2
#define EXIT_TOO_FEW_SAMPLES 3
#define NO_LIMIT (-1.0)

struct diff_opts {
	struct selection_opts selection; /* its paths are the new side's */
	GPtrArray *old_paths;
	bool json;
	enum cli_choice children;
	double limit_percent, least_percent;
};

static bool parse_computation(G_GNUC_UNUSED void *target, const char *value, GError **error)
{
	return g_str_equal(value, "delta-abs") || g_str_equal(value, "delta") ||
	       fail(error, "'%s' is not offered: the table has both periods and their difference", value);
}

/* -c and -C mean in perf's diff what they mean nowhere else. */
static const struct cli_option diff_options[] = {
	{ "old", 0, cli_strings, offsetof(struct diff_opts, old_paths), "FILE",
	  "a run of the old build; may be repeated" },
	{ "new", 0, cli_strings, offsetof(struct diff_opts, selection.input.paths), "FILE",
	  "a run of the new build, as is -i; may be repeated" },
	{ "fail-above", 0, cli_double, offsetof(struct diff_opts, limit_percent), "PERCENT",
	  "exit with 2 for a regression above PERCENT of the old total, and 3 for too few samples" },
	{ "children", 0, cli_choice, offsetof(struct diff_opts, children), NULL,
	  "count each function with its callees (on with --wall)" },
	{ "json", 0, cli_flag, offsetof(struct diff_opts, json), NULL, "print JSON" },
	{ "percent-limit", 0, cli_double, offsetof(struct diff_opts, least_percent), "PERCENT",
	  "leave out smaller changes" },
	{ "comms", 'C', cli_list, offsetof(struct diff_opts, selection.input.filter.comms), "LIST",
	  "only samples of these commands" },
	{ "compute", 'c', parse_computation, 0, "HOW", "delta or delta-abs, which is what it always shows" },
	{ "percentage", 0, cli_refuse },
	{ "period", 'p', cli_ignore, 0, NULL, "show the periods, as it always does" },
	{ 0 },
};

static void add_path(GPtrArray **paths, const char *path)
{
	cli_strings(paths, path, NULL);
}

/* As in perf, a single operand is the new recording. */
static void take_operands(const struct cli_command *command, struct diff_opts *opts, char **operands)
{
	GPtrArray **new_paths = &opts->selection.input.paths;
	unsigned count = g_strv_length(operands);

	if (count > (unsigned)!opts->old_paths + !*new_paths)
		cli_usage_error(command, "too many recordings: name several runs of a side with --old and --new");
	if (!*new_paths)
		add_path(new_paths, count ? operands[--count] : "perf.data");
	if (!opts->old_paths)
		add_path(&opts->old_paths, count ? operands[0] : "perf.data.old");
}

static bool has_distinct_runs(const struct selection *side, GError **error)
{
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < side->inputs->list->len; i++) {
		const struct input *input = side->inputs->list->pdata[i];

		if (!g_hash_table_add(names, input->name))
			return fail(error, "'%s' is given twice, and would hide the noise between runs", input->name);
	}
	return true;
}

static caption_id function_at(const struct selection *side, const caption_id *caption_ids, location_id location)
{
	return caption_ids[labels_real(side->labels, location)];
}

/* For a struct side_weights. If the profile has stacks, a row counts once for each function that is on its stack. */
static struct weight *weigh_side(const struct selection *side, const caption_id *caption_ids, size_t functions)
{
	size_t runs = side->inputs->list->len;
	struct weight *weights = g_new0(struct weight, (functions + 1) * runs);
	g_autofree const struct row **last_rows = g_new0(const struct row *, functions);
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	unsigned run = 0;

	for (const struct row *row = NULL; (row = selection_next(side, row));) {
		const char *file = profile_text(side->profile, row, COLUMN_FILE);
		struct stack stack = profile_stack(side->profile, row->stack);
		struct weight weight = { row->samples, row->period };

		if ((run >= files->len || files->pdata[run] != file) && !g_ptr_array_find(files, file, &run)) {
			run = files->len;
			g_ptr_array_add(files, (gpointer)file);
		}
		weight_add(&weights[functions * runs + run], weight);
		for (size_t depth = 0; depth <= stack.depth; depth++) {
			caption_id function = function_at(side, caption_ids, depth ? stack.frames[depth - 1] : row->ip);

			if (last_rows[function] != row)
				weight_add(&weights[function * runs + run], weight);
			last_rows[function] = row;
		}
	}
	return weights;
}

/* The new side goes first, so that a function is shown with the object that it is in now. */
static struct comparison *compare(struct captions *captions, const struct selection *old, const struct selection *new)
{
	g_autofree caption_id *new_ids = captions_add_labels(captions, new->labels);
	g_autofree caption_id *old_ids = captions_add_labels(captions, old->labels);
	size_t functions = captions_count(captions);
	g_autofree struct weight *old_weights = weigh_side(old, old_ids, functions);
	g_autofree struct weight *new_weights = weigh_side(new, new_ids, functions);
	g_autofree bool *in_kernel = g_new(bool, functions);

	for (caption_id id = 0; id < functions; id++)
		in_kernel[id] = captions_at(captions, id)->kind == CAPTION_KERNEL;
	return comparison_create((struct side_weights){ old_weights, old->inputs->list->len },
				 (struct side_weights){ new_weights, new->inputs->list->len }, in_kernel, functions);
}

static int say_verdict(const struct difference *difference)
{
	const struct comparison *comparison = difference->comparison;
	const struct change *regression = difference->judgement->regression;

	if (regression) {
		say("regression: %s grew by %.2f%% of the old total, and the limit is %g%%",
		    regression == &comparison->total ? "the total"
						     : captions_at(difference->captions, regression->function)->name,
		    comparison_percent(comparison, change_period(regression)), difference->limit_percent);
		return EXIT_REGRESSION;
	}
	if (difference->judgement->outcome == OUTCOME_TOO_FEW_SAMPLES) {
		say("too few samples: a limit of %g%% needs %.0f a side, and one has %" G_GUINT64_FORMAT
		    "; record for longer, with a higher -F or more runs",
		    difference->limit_percent, difference->judgement->samples_needed,
		    MIN(difference->old->samples, difference->new->samples));
		return EXIT_TOO_FEW_SAMPLES;
	}
	return EXIT_SUCCESS;
}

static int show_difference(const struct diff_opts *opts, const struct selection *old, struct selection *new)
{
	OWNED(captions) captions = captions_create(MATCH_ACROSS_BUILDS);
	OWNED(comparison) comparison = compare(captions, old, new);
	OWNED(output) output = output_create();
	struct judgement judgement = comparison_judge(comparison, opts->limit_percent);
	const struct difference difference = {
		.old = old,
		.new = new,
		.captions = captions,
		.comparison = comparison,
		.least_percent = opts->least_percent,
		.judgement = opts->limit_percent == NO_LIMIT ? NULL : &judgement,
		.limit_percent = opts->limit_percent,
	};
	g_autoptr(GError) error = NULL;

	(opts->json ? difference_print_json : difference_print)(output, &difference);
	if (!output_finish(output, &error))
		return say_error(error);
	selection_warn(new, &opts->selection);
	return difference.judgement ? say_verdict(&difference) : EXIT_SUCCESS;
}

static int run_diff(const struct diff_opts *opts)
{
	/* All waiting is in the scheduler, so only its callers tell waits apart. */
	const struct profile_opts needs = { .columns = COLUMN_BIT(COLUMN_FILE),
					    .stacks = cli_chosen(opts->children, opts->selection.input.wall),
					    .detail = DETAIL_FUNCTION };
	g_autoptr(GError) error = NULL;
	OWNED(selection) new = selection_load(&opts->selection, opts->old_paths, &needs, &error);

	if (!new || !has_distinct_runs(new, &error) || !has_distinct_runs(new->old, &error))
		return say_error(error);
	return show_difference(opts, new->old, new);
}

int diff_command(int argc, char **argv)
{
	struct diff_opts opts = { .limit_percent = NO_LIMIT };
	const struct cli_command command = {
		.name = "rep diff",
		.usage = "[OPTION...] [OLD NEW]",
		.summary = "Compare recordings function by function; by default perf.data.old and perf.data.",
		.examples = "rep diff\n"
			    "rep diff before.data after.data\n"
			    "rep diff --fail-above 5 --old=base{1,2,3}.data --new=head{1,2,3}.data",
		.groups = (const struct cli_group[]){ { "Options", diff_options, &opts },
						      { NULL, selection_options, &opts.selection },
						      { "Input", input_options, &opts.selection.input },
						      { 0 } },
		.takes_operands = true,
	};

	take_operands(&command, &opts, cli_parse(&command, argc, argv));

	int status = run_diff(&opts);

	g_ptr_array_unref(opts.old_paths);
	input_opts_deinit(&opts.selection.input);
	return status;
}
