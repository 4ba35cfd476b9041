/* rec stat: its command line, its events and where its output goes. */
#include "record/commands.h"

#include "common/cli/message.h"
#include "record/stat/run.h"
#include "record/target/privilege.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <locale.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_EVENTS "context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"
/* The others do not happen inside a BPF program. */
#define DEFAULT_BPF_EVENTS "cpu-clock,cycles,instructions,branches,branch-misses"

struct stat_opts {
	struct event_requests requests;
	struct run_opts run;
	struct printer printer;
	const char *path;
	unsigned log_fd, detail, verbosity;
	bool append, no_events, all_user, all_kernel, digit_groups, scale;
};

static bool parse_delay(void *target, const char *value, GError **error)
{
	gint64 delay_ms;

	if (!g_ascii_string_to_signed(value, 10, -1, INT_MAX, &delay_ms, NULL))
		return fail(error, "'%s' is neither a number of milliseconds nor -1", value);
	*(int *)target = delay_ms;
	return true;
}

static bool choose_breakdown(enum breakdown *target, enum breakdown breakdown, GError **error)
{
	if (*target != BY_NOTHING && *target != breakdown)
		return fail(error, "only one of -A, --per-core, --per-socket and --per-thread can be used");
	*target = breakdown;
	return true;
}

static bool parse_per_cpu(void *target, G_GNUC_UNUSED const char *value, GError **error)
{
	return choose_breakdown(target, BY_CPU, error);
}

static bool parse_per_core(void *target, G_GNUC_UNUSED const char *value, GError **error)
{
	return choose_breakdown(target, BY_CORE, error);
}

static bool parse_per_socket(void *target, G_GNUC_UNUSED const char *value, GError **error)
{
	return choose_breakdown(target, BY_SOCKET, error);
}

static bool parse_per_thread(void *target, G_GNUC_UNUSED const char *value, GError **error)
{
	return choose_breakdown(target, BY_THREAD, error);
}

#define AT(field) offsetof(struct stat_opts, field)

static const struct cli_option counting_options[] = {
	{ "detailed", 'd', cli_count, AT(detail), NULL, "add cache events; up to three times" },
	{ "null", 'n', cli_flag, AT(no_events), NULL, "count nothing, and give only the times" },
	{ "all-user", 0, cli_flag, AT(all_user), NULL, "count in user code only" },
	{ "all-kernel", 0, cli_flag, AT(all_kernel), NULL, "count in the kernel only" },
	{ "bpf-prog", 'b', cli_list, AT(run.bpf_programs), "ID|NAME,...", "count only while these BPF programs run" },
	{ "no-inherit", 'i', cli_flag, AT(run.no_inherit), NULL, "leave out children and new threads" },
	{ "repeat", 'r', cli_uint, AT(run.repeats), "N", "give the mean and spread of N runs; 0 until Ctrl-C" },
	{ "delay", 'D', parse_delay, AT(run.delay_ms), "MS", "start later; -1 waits for --control" },
	{ "timeout", 0, cli_uint, AT(run.timeout_ms), "MS", "stop after this long" },
	{ "control", 0, cli_string, AT(run.control), "fifo:CTL[,ACK]", "take commands from FIFOs, or fd:N[,N]" },
	{ 0 },
};

static const struct cli_option output_options[] = {
	{ "interval-print", 'I', cli_uint, AT(run.interval_ms), "MS", "print the counts of each interval" },
	{ "interval-count", 0, cli_uint, AT(run.interval_count), "N", "stop after N intervals" },
	{ "no-aggr", 'A', parse_per_cpu, AT(run.tally.breakdown), NULL, "a line for each CPU" },
	{ "per-core", 0, parse_per_core, AT(run.tally.breakdown), NULL, "a line for each core" },
	{ "per-socket", 0, parse_per_socket, AT(run.tally.breakdown), NULL, "a line for each socket" },
	{ "per-thread", 0, parse_per_thread, AT(run.tally.breakdown), NULL, "a line for each thread of -p, -t or -u" },
	{ "no-scale", 0, cli_unflag, AT(scale), NULL, "do not scale the counts of events that took turns" },
	{ "field-separator", 'x', cli_string, AT(printer.separator), "TEXT", "print separated values" },
	{ "json", 'j', cli_flag, AT(printer.json), NULL, "print a JSON object a line" },
	{ "json-output", 0, cli_flag, AT(printer.json), NULL, "the same as --json" },
	{ "big-num", 'B', cli_flag, AT(digit_groups), NULL, "group digits as the locale does (the default)" },
	{ "output", 'o', cli_string, AT(path), "FILE", "print there instead of on standard error" },
	{ "append", 0, cli_flag, AT(append), NULL, "add to the file of -o" },
	{ "log-fd", 0, cli_uint, AT(log_fd), "N", "print to this descriptor" },
	{ "verbose", 'v', cli_count, AT(verbosity), NULL, "show fallbacks and libbpf's log; twice, each attr" },
	{ 0 },
};

static const char *find_conflict(const struct stat_opts *opts)
{
	const struct run_opts *run = &opts->run;
	const struct target_opts *target = &run->target;

	if (opts->printer.json && opts->printer.separator)
		return "-x and --json cannot be used together";
	if (opts->all_user && opts->all_kernel)
		return "--all-user and --all-kernel cannot be used together";
	if (opts->path && opts->log_fd != STDERR_FILENO)
		return "-o and --log-fd cannot be used together";
	if (run->repeats != 1 && !*run->command)
		return "-r needs a command";
	if (run->repeats != 1 && run->interval_ms)
		return "-r and -I cannot be used together";
	if (run->interval_count && !run->interval_ms)
		return "--interval-count needs -I";
	if (run->delay_ms < 0 && !run->control)
		return "-D -1 needs --control, or nothing would be counted";
	if (run->bpf_programs && (target->pids || target->tids || target->user || target->cgroups || target->cpus ||
				  run->delay_ms || run->control))
		return "-b counts every run of a program, so it cannot go with -p, -t, -u, -G, -C, -D or --control";
	return NULL;
}

static bool add_default_events(const struct stat_opts *opts, struct event_list *events, GError **error)
{
	const struct target_opts *target = &opts->run.target;
	bool watches_cpus = !target->pids && !target->tids && !target->user &&
			    (target->all_cpus || target->cpus || target->cgroups || !*opts->run.command);

	if (opts->run.bpf_programs)
		return event_list_parse(events, DEFAULT_BPF_EVENTS, NULL, error);
	return event_list_parse(events, watches_cpus ? "cpu-clock," DEFAULT_EVENTS : "task-clock," DEFAULT_EVENTS, NULL,
				error);
}

static bool choose_events(const struct stat_opts *opts, struct event_list *events, GError **error)
{
	static const char *const details[] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
		"L1-dcache-prefetches,L1-dcache-prefetch-misses",
	};

	if (opts->no_events)
		return true;
	if (!event_list_add_requests(events, &opts->requests, NULL, error) ||
	    (!events->events->len && !add_default_events(opts, events, error)))
		return false;
	for (size_t i = 0; i < MIN(opts->detail, G_N_ELEMENTS(details)); i++)
		if (!event_list_parse(events, details[i], NULL, error))
			return false;
	for (size_t i = 0; i < events->events->len; i++)
		live_event_confine(event_list_at(events, i), opts->all_user, opts->all_kernel);
	return true;
}

/* A stream of our own is buffered, unlike stderr, so that the command's output cannot split our lines. */
static bool open_output(struct stat_opts *opts, GError **error)
{
	struct printer *printer = &opts->printer;
	bool is_file = opts->path && !g_str_equal(opts->path, "-");
	time_t now = time(NULL);
	char date[26];

	printer->out = is_file ? fopen(opts->path, opts->append ? "ae" : "we")
			       : fdopen(fcntl(opts->log_fd, F_DUPFD_CLOEXEC, 0), "w");
	if (!printer->out && is_file)
		return fail_errno(error, "cannot write '%s'", opts->path);
	if (!printer->out)
		return fail_errno(error, "cannot write to descriptor %u", opts->log_fd);
	if (is_file && !printer->json)
		fprintf(printer->out, "# started on %s\n", ctime_r(&now, date));
	return true;
}

static void prepare_printer(struct stat_opts *opts)
{
	struct printer *printer = &opts->printer;

	printer->breakdown = opts->run.tally.breakdown;
	printer->repeats = opts->run.repeats != 1;
	if (g_strcmp0(printer->separator, "\\t") == 0)
		printer->separator = "\t";
	/* Programs read the other layouts, and would trip over a decimal comma. */
	if (opts->digit_groups && !printer->separator && !printer->json)
		setlocale(LC_NUMERIC, "");
}

static int count_events(struct stat_opts *opts)
{
	OWNED(event_list) events = event_list_create();
	g_autoptr(GError) error = NULL;

	events->verbosity = opts->verbosity;
	opts->run.tally.no_scale = !opts->scale;
	opts->run.target.all_cpus |= opts->run.bpf_programs != NULL;
	prepare_printer(opts);
	if (opts->run.bpf_programs && !has_capability(CAP_SYS_ADMIN)) {
		say("-b looks into loaded BPF programs, which needs CAP_SYS_ADMIN; run as root");
		return EXIT_FAILURE;
	}
	if (!choose_events(opts, events, &error) || !open_output(opts, &error))
		return say_error(error);

	int status = stat_run(&opts->run, events, &opts->printer);

	if (ferror(opts->printer.out) | (fclose(opts->printer.out) != 0)) {
		fail_errno(&error, "cannot write the counts");
		return say_error(error);
	}
	return status;
}

int stat_command(int argc, char **argv)
{
	struct stat_opts opts = { .run.repeats = 1, .log_fd = STDERR_FILENO, .digit_groups = true, .scale = true };
	const struct cli_command command = {
		.name = "rec stat",
		.usage = "[OPTION...] [[--] COMMAND [ARGUMENT...]]",
		.summary = "Count events for a command, running tasks, CPUs, a cgroup or BPF programs.",
		.examples = "rec stat -- make\n"
			    "rec stat -r 10 -e cycles,instructions -- ./server --self-test\n"
			    "rec stat -a -I 1000 -e sched:sched_switch\n"
			    "rec stat -b 42 -- sleep 5",
		.groups = (const struct cli_group[]){ { "What to count", event_request_options, &opts.requests },
						      { NULL, counting_options, &opts },
						      { "Where", target_options, &opts.run.target },
						      { "Output", output_options, &opts },
						      { 0 } },
		.runs_command = true,
	};

	opts.run.command = cli_parse(&command, argc, argv);
	if (find_conflict(&opts))
		cli_usage_error(&command, "%s", find_conflict(&opts));

	int status = count_events(&opts);

	event_requests_deinit(&opts.requests);
	target_opts_deinit(&opts.run.target);
	g_clear_pointer(&opts.run.bpf_programs, g_ptr_array_unref);
	return status;
}
