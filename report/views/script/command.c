#include "common/cli/heap.h"
#include "common/cli/message.h"
#include "report/commands.h"
#include "report/views/check/warning.h"
#include "report/views/raw/raw.h"
#include "report/views/script/printer.h"

struct script_opts {
	struct printer_opts printer;
	bool header, header_only, full_header, dump;
	bool tasks, mmaps, switches, losses, namespaces, cgroups, bpf, text_pokes, rounds;
	struct input_opts input;
};

#define AT(member) offsetof(struct script_opts, member)

static const struct cli_option script_options[] = {
	{ "fields", 'F', field_choice_parse, AT(printer.fields), "[TYPE:]LIST",
	  "the fields to print; +FIELD and -FIELD change the defaults" },
	{ "ns", 0, cli_flag, AT(printer.nanoseconds), NULL, "print times with nine decimals" },
	{ "reltime", 0, cli_flag, AT(printer.since_start), NULL, "print times since the first line" },
	{ "deltatime", 0, cli_flag, AT(printer.since_previous), NULL, "print times since the line before" },
	{ "Latency", 'L', cli_flag, AT(printer.latency), NULL, "use narrow columns for the command and the CPU" },
	{ "hide-call-graph", 'G', cli_flag, AT(printer.hide_call_graphs), NULL, "print each sample without its stack" },
	{ "stop-bt", 0, cli_list, AT(printer.last_symbols), "SYMBOL,...", "end stacks at these functions" },
	{ "full-source-path", 0, cli_flag, AT(printer.full_source_paths), NULL, "keep the folders in srcline" },
	{ "header", 0, cli_flag, AT(header), NULL, "describe the recording first" },
	{ "header-only", 0, cli_flag, AT(header_only), NULL, "describe the recording and stop" },
	{ "show-info", 'I', cli_flag, AT(full_header), NULL, "add the machine's topology to the description" },
	{ "dump-raw-trace", 'D', cli_flag, AT(dump), NULL, "print every record in hex and by field" },
	{ "show-task-events", 0, cli_flag, AT(tasks), NULL, "also print forks, exits and new names" },
	{ "show-mmap-events", 0, cli_flag, AT(mmaps), NULL, "also print mappings" },
	{ "show-switch-events", 0, cli_flag, AT(switches), NULL, "also print context switches" },
	{ "show-lost-events", 0, cli_flag, AT(losses), NULL, "also print where records were lost" },
	{ "show-namespace-events", 0, cli_flag, AT(namespaces), NULL, "also print namespaces" },
	{ "show-cgroup-events", 0, cli_flag, AT(cgroups), NULL, "also print new cgroups" },
	{ "show-bpf-events", 0, cli_flag, AT(bpf), NULL, "also print BPF programs and kernel symbols" },
	{ "show-text-poke-events", 0, cli_flag, AT(text_pokes), NULL, "also print changes to the kernel's code" },
	{ "show-round-events", 0, cli_flag, AT(rounds), NULL, "also print the recorder's rounds" },
	{ "all-cpus", 'a', cli_ignore, 0, NULL, "accepted for perf's sake" },
	{ "verbose", 'v', cli_ignore, 0, NULL, "accepted for perf's sake" },
	{ "debug-mode", 'd', cli_refuse },
	{ 0 },
};

static bool shows_type(const struct script_opts *opts, uint32_t type)
{
	switch (type) {
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return opts->tasks;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return opts->mmaps;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return opts->switches;
	case PERF_RECORD_LOST:
		return opts->losses;
	case PERF_RECORD_NAMESPACES:
		return opts->namespaces;
	case PERF_RECORD_CGROUP:
		return opts->cgroups;
	case PERF_RECORD_KSYMBOL:
		return opts->bpf || opts->text_pokes;
	case PERF_RECORD_BPF_EVENT:
		return opts->bpf;
	case PERF_RECORD_TEXT_POKE:
		return opts->text_pokes;
	case RECORD_FINISHED_ROUND:
		return opts->rounds;
	default:
		return false;
	}
}

/* Ask the stream for no more than the fields can show. */
static struct stream_opts stream_opts_for(const struct script_opts *opts)
{
	bool stacks = !opts->printer.hide_call_graphs && field_choice_may_print(&opts->printer.fields, FIELD_IP);
	struct stream_opts stream = { .stacks = stacks, .one_unknown = true, .names_at_once = true, .waits = true };

	for (uint32_t type = 0; type < RECORD_TYPE_COUNT; type++)
		stream.all_records |= shows_type(opts, type);
	if (field_choice_may_print(&opts->printer.fields, FIELD_SRCLINE))
		stream.detail = DETAIL_LINES;
	else if (stacks && cli_chosen(opts->input.inlines, true))
		stream.detail = DETAIL_INLINES;
	return stream;
}

struct script {
	const struct script_opts *opts;
	struct inputs *inputs;
	struct locations *locations;
	struct evidence *evidence;
	struct losses losses;
	struct output *output;
	bool has_printed;
};

static bool print_items(struct script *script, struct stream *stream, struct printer *printer, GError **error)
{
	OWNED(weaver) weaver = weaver_create(script->output);

	for (const struct stream_item *item; !weaver->has_stopped && (item = stream_next(stream));) {
		if (printer->layouts->len != printer->header->events->len && !printer_learn_events(printer, error))
			return false;
		if (item->sample) {
			script->has_printed = true;
			printer_print_sample(printer, item, weaver->weft);
			if (printer_layout(printer, item->sample->event)->fields & FIELD_SYM)
				evidence_add_sample(script->evidence, item);
		} else if (shows_type(script->opts, item->record->type)) {
			script->has_printed = true;
			printer_print_record(printer, item->record, weaver->weft->text);
		}
		weaver_drain(weaver);
	}
	weaver_flush(weaver);
	return true;
}

static bool print_recording(struct script *script, size_t index, GError **error)
{
	const struct script_opts *opts = script->opts;
	struct stream_opts stream_opts = stream_opts_for(opts);
	OWNED(stream) stream = stream_open(script->inputs, index, script->locations, &stream_opts, error);
	OWNED(printer)
	printer = stream ? printer_create(&opts->printer, script->inputs, stream, error) : NULL;

	if (!printer)
		return false;
	if (opts->header)
		raw_print_header(stream_reader(stream), opts->full_header, script->output);
	if (!print_items(script, stream, printer, error))
		return false;
	losses_add(&script->losses, stream_losses(stream));
	return script->output->closed || stream_finish(stream, error);
}

static bool print_samples(const struct script_opts *opts, struct inputs *inputs, struct output *output, GError **error)
{
	OWNED(locations) locations = locations_create();
	OWNED(evidence) evidence = evidence_create(inputs, locations);
	struct script script = { opts, inputs, locations, evidence, .output = output };

	for (size_t i = 0; i < inputs->list->len && !output->closed; i++)
		if (!print_recording(&script, i, error))
			return false;

	bool was_read = !output->closed;

	if (!output_finish(output, error))
		return false;
	if (!script.has_printed)
		say_why_empty(inputs, locations, &script.losses);
	else if (was_read)
		warn_if_stream_distorted(evidence, &script.losses);
	exit_without_freeing();
	return true;
}

static bool run(const struct script_opts *opts, GError **error)
{
	OWNED(inputs) inputs = inputs_create(&opts->input, error);
	OWNED(output) output = output_create();

	if (!inputs)
		return false;
	if (opts->header_only)
		return raw_print_headers(inputs, opts->full_header, output, error) && output_finish(output, error);
	if (opts->dump)
		return raw_print_dump(inputs, output, error) && output_finish(output, error);
	return print_samples(opts, inputs, output, error);
}

int script_command(int argc, char **argv)
{
	struct script_opts opts = { 0 };
	const struct cli_group groups[] = { { "Output", script_options, &opts },
					    { "Input", input_options, &opts.input },
					    { 0 } };
	const struct cli_command command = {
		.name = "rep script",
		.usage = "[OPTION...]",
		.summary = "Print every sample of a recording, as perf script does.",
		.examples = "rep script\nrep script -F comm,pid,time,ip,sym --ns\nrep script -F +srcline --max-stack 5",
		.groups = groups,
	};
	g_autoptr(GError) error = NULL;

	cli_parse(&command, argc, argv);
	if (opts.printer.since_start && opts.printer.since_previous)
		cli_usage_error(&command, "--reltime and --deltatime exclude each other");

	int status = run(&opts, &error) ? EXIT_SUCCESS : say_error(error);

	g_clear_pointer(&opts.printer.last_symbols, g_ptr_array_unref);
	input_opts_deinit(&opts.input);
	return status;
}
