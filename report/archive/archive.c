/* rep archive */
#include "common/cli/message.h"
#include "report/archive/copy.h"
#include "report/archive/new_file.h"
#include "report/archive/pack.h"
#include "report/commands.h"

#include <sys/stat.h>

#define DEFAULT_OUTPUT "perf.data.tar.zst"

struct archive_opts {
	const char *output;
	bool names_only;
};

static const struct cli_option archive_options[] = {
	{ "output", 'o', cli_string, offsetof(struct archive_opts, output), "FILE",
	  "the new file (" DEFAULT_OUTPUT "); - is standard output" },
	{ "names-only", 0, cli_flag, offsetof(struct archive_opts, names_only), NULL,
	  "write one perf.data with unwound stacks and embedded names instead" },
	{ 0 },
};

static bool pack(const struct input_opts *input, const char *path, GError **error)
{
	OWNED(inputs) inputs = inputs_create(input, error);
	OWNED(new_file) file = inputs ? new_file_create(path, input, error) : NULL;
	struct stat status;

	if (!file || !archive_pack(inputs, file->fd, error) || !new_file_keep(file, error))
		return false;
	if (!input->quiet && !file->is_stream && fstat(file->fd, &status) == 0) {
		g_autofree char *size = g_format_size(status.st_size);

		say("wrote %s to '%s'", size, path);
	}
	return true;
}

static bool selects_samples(const struct input_opts *input)
{
	return memcmp(&input->filter, &(struct filter_opts){ 0 }, sizeof(input->filter)) != 0 || input->limits_stacks ||
	       input->wall || input->unwinder || input->inlines == CHOICE_NO;
}

int archive_command(int argc, char **argv)
{
	struct archive_opts opts = { 0 };
	struct input_opts input = { 0 };
	const struct cli_command command = {
		.name = "rep archive",
		.usage = "[OPTION...]",
		.summary = "Pack recordings with the binaries and debug files that their samples need.",
		.examples = "rep archive -i perf.data -o run.tar.zst\n"
			    "rep archive -i before.data -i after.data -o both.tar.zst\n"
			    "rep archive --names-only -i perf.data -o small.data",
		.groups = (const struct cli_group[]){ { "Output", archive_options, &opts },
						      { "Input", input_options, &input },
						      { 0 } },
	};
	g_autoptr(GError) error = NULL;

	cli_parse(&command, argc, argv);
	if (selects_samples(&input))
		cli_usage_error(&command,
				"recordings are packed whole: give filters, --max-stack, --no-inline, --unwinder "
				"and --wall to the view that reads the result");
	if (opts.names_only && !opts.output)
		cli_usage_error(&command, "--names-only needs the name of the new file, with -o");

	bool done = opts.names_only ? copy_to_file(&input, opts.output,
						   (struct copy_opts){ .unwind = true, .embed = true }, &error)
				    : pack(&input, opts.output ?: DEFAULT_OUTPUT, &error);

	input_opts_deinit(&input);
	return done ? EXIT_SUCCESS : say_error(error);
}
