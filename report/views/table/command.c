#include "common/cli/heap.h"
#include "common/cli/message.h"
#include "report/commands.h"
#include "report/views/browser/browser.h"
#include "report/views/check/warning.h"
#include "report/views/raw/raw.h"
#include "report/views/table/print.h"

#include <stdlib.h>

struct settings {
	struct input_opts input;
	struct report_opts report;
	struct annotation_opts annotation;
	bool stdio, header, header_only, full_header, stats, dump, tasks, mappings, thread_counts;
	enum cli_choice colour;
};

static bool parse_colour(void *target, const char *value, GError **error)
{
	enum cli_choice *colour = target;

	if (!value || strcmp(value, "always") == 0)
		*colour = CHOICE_YES;
	else if (strcmp(value, "never") == 0)
		*colour = CHOICE_NO;
	else if (strcmp(value, "auto") == 0)
		*colour = CHOICE_UNSET;
	else
		return fail(error, "'%s' is none of always, never and auto", value);
	return true;
}

#define AT(field) offsetof(struct settings, field)

static const struct cli_option options[] = {
	{ "stdio", 0, cli_flag, AT(stdio), NULL, "print, even on a terminal" },
	{ "tui", 0, cli_unflag, AT(stdio), NULL, "browse, if this is a terminal (the default)" },
	{ "stdio-color", 0, parse_colour, AT(colour), "WHEN", "colour what is printed: always, never or auto",
	  CLI_OPTIONAL_NEXT },
	{ "hierarchy", 'H', cli_flag, AT(report.hierarchy), NULL,
	  "print each key's rows under those of the key before" },
	{ "hide-unresolved", 'U', cli_flag, AT(report.focus.only_named), NULL,
	  "leave out samples and frames without a name" },
	{ "header", 0, cli_flag, AT(header), NULL, "print the recording's header first" },
	{ "header-only", 0, cli_flag, AT(header_only), NULL, "print the header and nothing else" },
	{ "show-info", 'I', cli_flag, AT(full_header), NULL, "add the machine's topology to the header" },
	{ "stats", 0, cli_flag, AT(stats), NULL, "count the records by type" },
	{ "dump-raw-trace", 'D', cli_flag, AT(dump), NULL, "print every record" },
	{ "tasks", 0, cli_flag, AT(tasks), NULL, "print the tree of tasks" },
	{ "mmaps", 0, cli_flag, AT(mappings), NULL, "print the tree of tasks, with their mappings" },
	{ "threads", 'T', cli_flag, AT(thread_counts), NULL, "print each thread's own counts (needs rec -s)" },
	{ "objdump", 0, cli_ignore, 0, "PATH", "accepted for perf's sake: no such program is run" },
	{ "addr2line", 0, cli_ignore, 0, "PATH", "likewise" },
	{ "branch-history", 0, cli_refuse },
	{ "skip-empty", 0, cli_ignore, 0, NULL, "accepted for perf's sake: an event without samples has no table" },
	{ "modules", 'm', cli_ignore, 0, NULL, "accepted for perf's sake: modules are always named" },
	{ 0 },
};

static void say_why_no_row(const struct report_opts *opts)
{
	if (opts->symbol_filter)
		say("no row has a symbol that contains '%s'; a recording is named with -i", opts->symbol_filter);
	else
		say("no row is left by --percent-limit, --exclude-other or --hide-unresolved");
}

static bool print_report(const struct settings *settings, struct inputs *inputs, const struct report *report,
			 struct output *output, GError **error)
{
	if (settings->header)
		raw_print_header(inputs->peeked, settings->full_header, output);
	else if (!settings->input.quiet)
		output_printf(
			output,
			"# To display the perf.data header info, please use --header/--header-only options.\n#\n");

	OWNED(profile) profile = profile_load(inputs, &report->profile, error);

	if (!profile)
		return false;

	OWNED(labels) labels = labels_create(profile);

	bool any_shown = report_print(report, profile, labels, output);

	if (!output_finish(output, error))
		return false;
	if (!profile->rows->len)
		say_why_empty(inputs, profile->locations, &profile->losses);
	else if (!any_shown)
		say_why_no_row(&report->opts);
	warn_if_distorted(profile);
	exit_without_freeing();
	return true;
}

static bool run(const struct settings *settings, GError **error)
{
	OWNED(inputs) inputs = inputs_create(&settings->input, error);
	OWNED(output) output = output_create();
	struct report report;

	if (!inputs)
		return false;
	output->colour = cli_chosen(settings->colour, output->colour);
	if (settings->header_only)
		return raw_print_headers(inputs, settings->full_header, output, error) && output_finish(output, error);
	if (settings->dump || settings->stats)
		return (settings->dump ? raw_print_dump : raw_print_stats)(inputs, output, error) &&
		       output_finish(output, error);
	if (settings->tasks || settings->mappings)
		return raw_print_tasks(inputs, settings->mappings, output, error) && output_finish(output, error);
	if (settings->thread_counts)
		return raw_print_thread_counts(inputs, output, error) && output_finish(output, error);

	const struct header *header = inputs_peek(inputs, error);

	if (!header || !report_init(&report, &settings->report, header, error))
		return false;
	if (!settings->stdio && !settings->header && !report.opts.hierarchy && browser_is_usable())
		return browse_recording(inputs, &report, &settings->annotation, error);
	return print_report(settings, inputs, &report, output, error);
}

int report_command(int argc, char **argv)
{
	struct settings settings = { .report = REPORT_OPTS_INIT };
	const struct cli_group groups[] = {
		{ "Output", options, &settings },
		{ "Table", report_options, &settings.report },
		{ "Annotation in the browser", annotation_options, &settings.annotation },
		{ "Input", input_options, &settings.input },
		{ 0 },
	};
	const struct cli_command command = {
		.name = "rep",
		.usage = "[report] [OPTION...]",
		.summary = "Show where the time went: in a browser on a terminal, else as a table with call graphs.",
		.examples = "rep\n"
			    "rep --stdio --no-children -s dso,sym --percent-limit 1\n"
			    "rep -i web1.data -i web2.data -s host,comm -g none\n",
		.groups = groups,
		.takes_operands = true,
	};
	g_autoptr(GError) error = NULL;
	char **operands = cli_parse(&command, argc, argv);

	if (*operands && operands[1])
		cli_usage_error(&command, "unexpected argument '%s'", operands[1]);
	settings.report.symbol_filter = *operands ?: settings.report.symbol_filter;

	bool done = run(&settings, &error);

	input_opts_deinit(&settings.input);
	annotation_opts_deinit(&settings.annotation);
	return done ? EXIT_SUCCESS : say_error(error);
}
