#include "common/cli/message.h"
#include "format/descriptor.h"
#include "format/features.h"
#include "record/bpf/unit.h"
#include "record/commands.h"
#include "record/record_options.h"
#include "record/trace/readers.h"
#include "record/trace/tracer.h"

#include <fcntl.h>

#define BLOCK_SIZE 65536

struct live_trace_opts {
	struct trace_opts trace;
	struct target_opts target;
	struct sampling sampling;
	GArray *ignored_pids;
	unsigned max_stack;
	uint64_t ring_bytes;
	bool record, no_inherit, verbose;
};

struct live_trace {
	struct live_trace_opts *opts;
	struct syscall_table *table;
	struct live_event *channel;
	struct object_table *objects;
	struct symbolizer *symbolizer;
	GString *text;
	int fd; /* -1 when recording */
	int write_errno;
	struct tracer *tracer;
	struct stacks *stacks;
	struct trace_printer *printer;
};

static bool parse_pids(void *target, const char *value, GError **error)
{
	g_auto(GStrv) words = g_strsplit(value, ",", 0);
	GArray **pids = target;

	for (char **word = words; *word; word++) {
		unsigned pid;

		if (!cli_uint(&pid, *word, error))
			return false;
		g_array_append_val(*pids, pid);
	}
	return true;
}

static bool parse_call_graph(void *target, const char *value, GError **error)
{
	struct call_graph *call_graph = target;

	return (!value && call_graph->mode) || call_graph_parse(value ?: "dwarf", call_graph, error);
}

#define AT(member) offsetof(struct live_trace_opts, member)

static const struct cli_option live_trace_options[] = {
	{ "record", 0, cli_flag, AT(record), NULL, "write a recording for rep trace, to -o or perf.data" },
	{ NULL, 'g', parse_call_graph, AT(sampling.call_graph), NULL, "show each call's whole stack" },
	{ "call-graph", 0, parse_call_graph, AT(sampling.call_graph), "MODE", "the same by fp or dwarf[,SIZE]" },
	{ "max-stack", 0, cli_uint, AT(max_stack), "N", "show at most this many frames" },
	{ "no-inherit", 0, cli_flag, AT(no_inherit), NULL, "leave out new threads and children" },
	{ "filter", 0, cli_refuse },
	{ "filter-pids", 0, parse_pids, AT(ignored_pids), "PID,...", "leave out these processes" },
	{ "mmap-pages", 'm', ring_size_parse, AT(ring_bytes), "SIZE", "each CPU's ring, in pages or as 8M" },
	{ "verbose", 'v', cli_flag, AT(verbose), NULL, "show libbpf's log" },
	{ 0 },
};

static bool wants_stacks(const struct live_trace *trace)
{
	return trace->opts->sampling.call_graph.mode != CALL_GRAPH_NONE;
}

/* Each call carries its task's name, so only stacks need the records that describe tasks. */
static bool shape_events(void *context, struct event_list *events, G_GNUC_UNUSED GError **error)
{
	for (unsigned i = 0; !wants_stacks(context) && i < events->events->len; i++) {
		struct perf_event_attr *attr = &event_list_at(events, i)->attr;

		attr->mmap = attr->mmap2 = attr->build_id = attr->ksymbol = attr->bpf_event = false;
		if (!((struct live_trace *)context)->opts->record)
			attr->comm = attr->comm_exec = attr->task = false;
	}
	return true;
}

static bool load_tracer(void *context, const struct target *target, struct header *header, GError **error)
{
	struct live_trace *trace = context;
	const struct live_trace_opts *opts = trace->opts;
	struct tracer_opts tracer = { &opts->trace, trace->table, opts->ignored_pids, !opts->no_inherit,
				      opts->verbose };

	if (target->kind == TARGET_CPUS && !opts->trace.only_summary)
		readers_add(opts->ignored_pids, trace->fd);
	header_set_feature(header, FEATURE_SYSCALLS, trace_feature_make(header_event(header, 0)));
	if (wants_stacks(trace) && !opts->record)
		trace->stacks = stacks_create(header, trace->objects, trace->symbolizer, opts->max_stack);
	trace->printer = trace_printer_create(&opts->trace, header, trace->table, trace->stacks, error);
	trace->tracer = trace->printer ? tracer_create(&tracer, target, trace->channel, error) : NULL;
	return trace->tracer;
}

static bool start_tracer(void *context, GError **error)
{
	return tracer_start(((struct live_trace *)context)->tracer, error);
}

static void stop_tracer(void *context)
{
	struct live_trace *trace = context;

	if (trace->tracer)
		tracer_stop(trace->tracer);
}

static void write_text(void *context)
{
	struct live_trace *trace = context;

	if (trace->fd >= 0 && !trace->write_errno && !write_all(trace->fd, trace->text->str, trace->text->len))
		trace->write_errno = errno;
	g_string_truncate(trace->text, 0);
}

static bool print_record(void *context, const struct record *record)
{
	struct live_trace *trace = context;
	bool wants_more = trace_printer_add(trace->printer, record, trace->text);

	if (trace->text->len >= BLOCK_SIZE)
		write_text(trace);
	return wants_more && !trace->write_errno;
}

static int run_session(struct live_trace *trace, struct event_list *events, char **command, char **command_line)
{
	struct live_trace_opts *opts = trace->opts;
	bool stacks = wants_stacks(trace);
	struct session_opts session = {
		.events = events,
		.sampling = &opts->sampling,
		.target = &opts->target,
		.command = command,
		.command_line = command_line,
		.output.path = opts->record ? opts->trace.output_path ?: "perf.data" : NULL,
		.embed = opts->record && stacks ? EMBED_NAMES : EMBED_NONE,
		.synthesis = { !stacks, !stacks, true },
		.ring_bytes = opts->ring_bytes,
		.quiet = !opts->record,
		.hooks = { trace, shape_events, load_tracer, start_tracer, stop_tracer,
			   !opts->record || opts->trace.max_calls ? print_record : NULL, write_text },
	};
	int status = session_run(&session);

	if (trace->tracer)
		trace_printer_finish(trace->printer, trace->text);
	write_text(trace);
	if (!trace->write_errno || trace->write_errno == EPIPE)
		return status;
	say("cannot write '%s': %s", opts->trace.output_path ?: "standard error", g_strerror(trace->write_errno));
	return EXIT_FAILURE;
}

static bool open_output(const struct live_trace_opts *opts, int *fd, GError **error)
{
	const char *path = opts->trace.output_path;

	if (opts->record)
		return true;
	if (path && !g_str_equal(path, "-"))
		*fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	else
		*fd = fcntl(path ? STDOUT_FILENO : STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	return *fd >= 0 || fail_errno(error, "cannot write '%s'", path ?: "standard error");
}

static int run(struct live_trace_opts *opts, char **command, char **command_line)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GString) text = g_string_sized_new(2 * BLOCK_SIZE);
	OWNED(header) unrecorded = header_create();
	OWNED(syscall_table) table = syscall_table_create(header_elf_machine(unrecorded));
	OWNED(event_list) events = event_list_create();
	OWNED(object_table) objects = object_table_create();
	OWNED(finder) finder = finder_create(&(struct finder_opts){ 0 });
	OWNED(symbolizer) symbolizer = symbolizer_create(finder, &(struct symbolizer_opts){ .demangle = true });
	AUTO_CLOSE int fd = -1;

	if (!syscall_table_select(table, opts->trace.calls, &error))
		return say_error(error);
	if (!may_load_bpf()) {
		say("tracing system calls needs root, or CAP_BPF and CAP_PERFMON; run it with sudo");
		return EXIT_FAILURE;
	}
	if (!event_list_parse(events, "bpf-output/no-inherit,name=syscalls/", NULL, &error) ||
	    !open_output(opts, &fd, &error))
		return say_error(error);

	struct live_trace trace = { opts, table, event_list_at(events, 0), objects, symbolizer, text, fd };

	trace.channel->all_tasks = true;
	opts->sampling.user_callchains = wants_stacks(&trace);

	int status = run_session(&trace, events, command, command_line);

	tracer_destroy(trace.tracer);
	trace_printer_destroy(trace.printer);
	stacks_destroy(trace.stacks);
	return status;
}

int live_trace_command(int argc, char **argv)
{
	g_autoptr(GArray) ignored_pids = g_array_new(FALSE, FALSE, sizeof(unsigned));
	struct live_trace_opts opts = { .ignored_pids = ignored_pids };
	const struct cli_group groups[] = {
		{ "Calls", trace_options, &opts.trace },
		{ NULL, live_trace_options, &opts },
		{ "Targets", target_options, &opts.target },
		{ 0 },
	};
	const struct cli_command command = {
		.name = "rec trace",
		.usage = "[OPTION...] [--] [COMMAND [ARGUMENT...]]",
		.summary = "Print the system calls of a command, a process or the whole machine as they happen.",
		.examples = "rec trace -e openat -- ls\nrec trace -e 'connect,accept*' --failure\n"
			    "rec trace -s -p 1234\nrec trace --record -o calls.data -- make",
		.groups = groups,
		.runs_command = true,
		.takes_operands = true,
	};
	g_auto(GStrv) command_line = copy_command_line(argc, argv);
	int status = run(&opts, cli_parse(&command, argc, argv), command_line);

	target_opts_deinit(&opts.target);
	trace_opts_deinit(&opts.trace);
	return status;
}
