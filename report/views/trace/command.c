#include "common/cli/message.h"
#include "common/trace/syscalls/printer.h"
#include "format/features.h"
#include "report/commands.h"
#include "report/model/inputs.h"
#include "report/output/output.h"

struct replay_opts {
	struct trace_opts trace;
	struct input_opts input;
};

static bool print_records(const struct replay_opts *opts, struct reader *reader, struct trace_printer *printer,
			  GError **error)
{
	OWNED(output) output = output_open(opts->trace.output_path, error);

	if (!output)
		return false;
	for (const struct record *record; !output->closed && (record = reader_next(reader));) {
		if (!trace_printer_add(printer, record, output->text))
			break;
		output_drain(output);
	}
	trace_printer_finish(printer, output->text);
	if (!output_finish(output, error))
		return false;
	if (reader_status(reader)->damage)
		say("%s", reader_status(reader)->damage->message);
	return true;
}

static bool print_trace(const struct replay_opts *opts, struct inputs *inputs, struct reader *reader, GError **error)
{
	const struct header *header = reader_header(reader);
	OWNED(syscall_table) table = syscall_table_create(header_elf_machine(header));
	bool no_frames = opts->input.limits_stacks && !opts->input.max_stack;
	OWNED(stacks)
	stacks = no_frames ? NULL : stacks_create(header, inputs->objects, inputs->symbolizer, opts->input.max_stack);
	OWNED(trace_printer) printer = trace_printer_create(&opts->trace, header, table, stacks, error);

	if (!printer) {
		g_prefix_error(error, "cannot print '%s': ", reader_status(reader)->name);
		return false;
	}
	symbolizer_add_recording(inputs->symbolizer, header);
	return syscall_table_select(table, opts->trace.calls, error) && print_records(opts, reader, printer, error);
}

static bool run(const struct replay_opts *opts, GError **error)
{
	OWNED(inputs) inputs = inputs_create(&opts->input, error);

	if (!inputs || !inputs_allow_output(&opts->input, opts->trace.output_path, error))
		return false;
	if (inputs->list->len > 1)
		return fail(error, "rep trace prints one recording at a time");

	OWNED(reader) reader = inputs_open(inputs, 0, &(struct reader_opts){ .await_features = true }, error);

	return reader && print_trace(opts, inputs, reader, error);
}

int trace_command(int argc, char **argv)
{
	struct replay_opts opts = { 0 };
	const struct cli_group groups[] = { { "Calls", trace_options, &opts.trace },
					    { "Input", input_options, &opts.input },
					    { 0 } };
	const struct cli_command command = {
		.name = "rep trace",
		.usage = "[OPTION...]",
		.summary = "Print the system calls that rec trace --record has recorded.",
		.examples =
			"rep trace -i calls.data\nrep trace -i calls.data -e openat --failure\nrep trace -i calls.data -s",
		.groups = groups,
	};
	g_autoptr(GError) error = NULL;

	cli_parse(&command, argc, argv);

	int status = run(&opts, &error) ? EXIT_SUCCESS : say_error(error);

	input_opts_deinit(&opts.input);
	trace_opts_deinit(&opts.trace);
	return status;
}
