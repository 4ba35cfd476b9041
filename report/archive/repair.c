/* rep repair */
#include "common/cli/message.h"
#include "report/archive/copy.h"
#include "report/commands.h"

struct repair_opts {
	struct input_opts input;
	const char *output;
};

static const struct cli_option repair_options[] = {
	{ "input", 'i', cli_strings, offsetof(struct repair_opts, input.paths), "FILE", "the recording (perf.data)" },
	{ "output", 'o', cli_string, offsetof(struct repair_opts, output), "FILE",
	  "the new file; - is standard output" },
	{ "force", 'f', cli_ignore, 0, NULL, "accepted for perf's sake: a file's owner is never checked" },
	{ "quiet", 'q', cli_flag, offsetof(struct repair_opts, input.quiet), NULL, "leave out the closing line" },
	{ 0 },
};

int repair_command(int argc, char **argv)
{
	struct repair_opts opts = { 0 };
	const struct cli_command command = {
		.name = "rep repair",
		.usage = "[-i FILE] -o FILE",
		.summary =
			"Write what a killed recorder left, or the good start of a damaged file, as a file that perf reads.",
		.examples = "rep repair -i perf.data -o repaired.data",
		.groups = (const struct cli_group[]){ { "Options", repair_options, &opts }, { 0 } },
	};
	g_autoptr(GError) error = NULL;

	cli_parse(&command, argc, argv);
	if (!opts.output)
		cli_usage_error(&command, "name the new file with -o");

	bool done = copy_to_file(&opts.input, opts.output, (struct copy_opts){ 0 }, &error);

	input_opts_deinit(&opts.input);
	return done ? EXIT_SUCCESS : say_error(error);
}
