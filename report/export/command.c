#include "common/cli/heap.h"
#include "common/cli/message.h"
#include "common/cli/suggest.h"
#include "report/commands.h"
#include "report/export/formats.h"

struct export_opts {
	struct selection_opts selection;
	const struct export_format *format;
	const char *path;
};

static bool parse_format(void *target, const char *value, GError **error)
{
	static const struct export_format *const formats[] = { &folded_format, &pprof_format, &firefox_format };
	struct suggestion suggestion = { .typed = value };

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (g_str_equal(value, formats[i]->name)) {
			*(const struct export_format **)target = formats[i];
			return true;
		}
		suggestion_offer(&suggestion, formats[i]->name);
	}

	g_autofree char *nearest = suggestion_text(&suggestion);

	return fail(error, "'%s' is not folded, pprof or firefox%s", value, nearest);
}

static const struct cli_option export_options[] = {
	{ "format", 0, parse_format, offsetof(struct export_opts, format), "FORMAT",
	  "folded (the default), pprof or firefox" },
	{ "output", 'o', cli_string, offsetof(struct export_opts, path), "FILE",
	  "where to write (default: standard output)" },
	{ 0 },
};

static bool run_export(const struct export_opts *opts, GError **error)
{
	OWNED(selection) selection = selection_load(&opts->selection, NULL, &opts->format->needs, error);

	if (!selection || !selection_allows_output(selection, opts->path, error))
		return false;

	OWNED(output) output = output_open(opts->path, error);

	if (!output)
		return false;
	if (opts->format->is_binary && output->is_terminal)
		return fail(error, "%s is a binary format: name a file with -o", opts->format->name);
	opts->format->write(output, selection);
	if (!output_finish(output, error))
		return false;
	selection_warn(selection, &opts->selection);
	exit_without_freeing();
	return true;
}

int export_command(int argc, char **argv)
{
	struct export_opts opts = { .format = &folded_format };
	const struct cli_command command = {
		.name = "rep export",
		.usage = "[OPTION...]",
		.summary = "Convert a recording to folded stacks, pprof or the Firefox Profiler's format.",
		.examples = "rep export --format folded -o stacks.txt\n"
			    "rep export --format pprof -o profile.pb.gz\n"
			    "rep export --format firefox -o profile.json",
		.groups = (const struct cli_group[]){ { "Options", export_options, &opts },
						      { NULL, selection_options, &opts.selection },
						      { "Input", input_options, &opts.selection.input },
						      { 0 } },
	};
	g_autoptr(GError) error = NULL;

	cli_parse(&command, argc, argv);

	int status = run_export(&opts, &error) ? EXIT_SUCCESS : say_error(error);

	input_opts_deinit(&opts.selection.input);
	return status;
}
