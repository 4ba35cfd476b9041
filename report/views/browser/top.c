/* rep top: the browser on a pipe from rec. */
#include "common/cli/message.h"
#include "format/descriptor.h"
#include "format/nanoseconds.h"
#include "report/commands.h"
#include "report/views/browser/browser.h"
#include "report/views/check/warning.h"
#include "report/views/table/print.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define WINDOW_TICKS 5
#define SHORTEST_TICK_NS (50 * NS_PER_MS)
#define PRINTED_PERCENT 0.5

struct top_opts {
	struct input_opts input;
	struct report_opts report;
	struct annotation_opts annotation;
	uint64_t tick_ns;
	unsigned refreshes;
	bool zero, stdio;
	GPtrArray *recording; /* words for rec's command line */
	bool names_tasks;
};

struct recorder {
	GPid pid;
	int pipe;
};

static bool pass_on(struct top_opts *opts, const char *option, const char *value)
{
	g_ptr_array_add(opts->recording, g_strconcat(option, value ? "=" : NULL, value, NULL));
	return true;
}

/* A parser that hands its option to rec. */
#define PASS_ON(function, option, is_task)                                                                             \
	static bool function(void *target, const char *value, G_GNUC_UNUSED GError **error)                            \
	{                                                                                                              \
		((struct top_opts *)target)->names_tasks |= (is_task);                                                 \
		return pass_on(target, option, value);                                                                 \
	}

PASS_ON(pass_event, "--event", false)
PASS_ON(pass_frequency, "--freq", false)
PASS_ON(pass_count, "--count", false)
PASS_ON(pass_stacks, "-g", false)
PASS_ON(pass_call_graph, "--call-graph", false)
PASS_ON(pass_cpus, "--cpu", false)
PASS_ON(pass_cgroup, "--cgroup", false)
PASS_ON(pass_ring_size, "--mmap-pages", false)
PASS_ON(pass_user_only, "--all-user", false)
PASS_ON(pass_kernel_only, "--all-kernel", false)
PASS_ON(pass_all_cgroups, "--all-cgroups", false)
PASS_ON(pass_branches, "--branch-any", false)
PASS_ON(pass_branch_filter, "--branch-filter", false)
PASS_ON(pass_pids, "--pid", true)
PASS_ON(pass_tids, "--tid", true)
PASS_ON(pass_user, "--uid", true)

static const struct cli_option recording_options[] = {
	{ "event", 'e', pass_event, 0, "EVENT", "what to sample" },
	{ "freq", 'F', pass_frequency, 0, "HZ", "samples per second" },
	{ "count", 'c', pass_count, 0, "N", "take a sample every N events" },
	{ NULL, 'g', pass_stacks, 0, NULL, "record stacks" },
	{ "call-graph", 0, pass_call_graph, 0, "MODE", "record stacks by fp, dwarf or lbr" },
	{ "branch-any", 'b', pass_branches, 0, NULL, "record the last branches" },
	{ "branch-filter", 'j', pass_branch_filter, 0, "KINDS", "record the last branches of these kinds" },
	{ "count-filter", 'f', cli_refuse },
	{ "realtime", 'r', cli_refuse },
	{ "all-cpus", 'a', cli_ignore, 0, NULL, "the whole machine (the default)" },
	{ "cpu", 'C', pass_cpus, 0, "LIST", "only these CPUs" },
	{ "pid", 'p', pass_pids, 0, "LIST", "only these processes" },
	{ "tid", 't', pass_tids, 0, "LIST", "only these threads" },
	{ "uid", 'u', pass_user, 0, "USER", "only this user's processes" },
	{ "cgroup", 'G', pass_cgroup, 0, "NAME", "only this cgroup or container" },
	{ "hide_kernel_symbols", 'K', pass_user_only, 0, NULL, "sample user code only" },
	{ "hide_user_symbols", 'U', pass_kernel_only, 0, NULL, "sample the kernel only" },
	{ "all-cgroups", 0, pass_all_cgroups, 0, NULL, "record each sample's cgroup, for -s cgroup" },
	{ "mmap-pages", 'm', pass_ring_size, 0, "SIZE", "each CPU's ring" },
	{ 0 },
};

static const struct cli_option display_options[] = {
	{ "delay", 'd', cli_duration, offsetof(struct top_opts, tick_ns), "TIME", "between refreshes (2s)" },
	{ "zero", 'z', cli_flag, offsetof(struct top_opts, zero), NULL,
	  "show only the samples since the last refresh" },
	{ "stdio", 0, cli_flag, offsetof(struct top_opts, stdio), NULL, "print a table at each refresh" },
	{ "tui", 0, cli_unflag, offsetof(struct top_opts, stdio), NULL, "browse, if this is a terminal (the default)" },
	{ "refreshes", 0, cli_uint, offsetof(struct top_opts, refreshes), "N", "print N tables, and exit" },
	{ 0 },
};

/* With nobody to read its pipe, rec has nothing to finish. */
static void end_with_parent(G_GNUC_UNUSED void *context)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* It is the rec beside this program. One found on PATH may well be the sound recorder of that name. */
static bool start_recorder(struct recorder *recorder, struct top_opts *opts, GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", error);

	if (!self)
		return false;

	g_autofree char *folder = g_path_get_dirname(self);

	g_ptr_array_insert(opts->recording, 0, g_build_filename(folder, "rec", NULL));
	pass_on(opts, "--quiet", NULL);
	pass_on(opts, "--output", "-");
	pass_on(opts, "--symbols", "none");
	if (!opts->names_tasks)
		pass_on(opts, "--all-cpus", NULL);
	if (opts->input.wall)
		pass_on(opts, "--off-cpu", NULL);
	g_ptr_array_add(opts->recording, NULL);
	return g_spawn_async_with_pipes(NULL, (char **)opts->recording->pdata, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
					end_with_parent, NULL, &recorder->pid, NULL, &recorder->pipe, NULL, error);
}

/* Whether it had not failed. It says why itself. */
static bool stop_recorder(struct recorder *recorder)
{
	int status = 0;

	if (!recorder->pid)
		return true;
	kill(recorder->pid, SIGTERM);
	clear_fd(&recorder->pipe);
	TEMP_FAILURE_RETRY(waitpid(recorder->pid, &status, 0));
	recorder->pid = 0;
	return !WIFEXITED(status) || WEXITSTATUS(status) == 0 || WEXITSTATUS(status) == 128 + SIGTERM;
}

static bool print_live(struct live *live, const struct report *report, unsigned refreshes, GError **error)
{
	OWNED(output) output = output_create();
	OWNED(snapshot) last = NULL;

	output->may_page = false;
	for (unsigned count = 0; !output->closed && (!refreshes || count < refreshes) && !live_has_ended(live, NULL);) {
		struct snapshot *snapshot = live_take(live, G_TIME_SPAN_SECOND / G_TIME_SPAN_MILLISECOND);

		if (!snapshot)
			continue;
		snapshot_destroy(last);
		last = snapshot;
		report_print(report, last->profile, last->labels, output);
		output_flush(output);
		count++;
	}
	if (last)
		warn_if_distorted(last->profile);
	return output_finish(output, error);
}

static bool show(struct top_opts *opts, struct inputs *inputs, struct recorder *recorder, GError **error)
{
	bool prints = opts->stdio || opts->refreshes || !browser_is_usable();
	struct report report;

	/* Unlike inputs_peek(), this does not wait for the names at the end of a pipe. */
	inputs->peeked = inputs_open(inputs, 0, NULL, error);
	if (opts->report.least_percent < 0)
		opts->report.least_percent = prints ? PRINTED_PERCENT : 0;
	if (!inputs->peeked || !report_init(&report, &opts->report, reader_header(inputs->peeked), error))
		return false;

	struct live_opts watching = { browser_needs(&report), opts->tick_ns, opts->zero ? 1 : WINDOW_TICKS };
	OWNED(live) live = live_start(inputs, &watching);
	bool shown = prints ? print_live(live, &report, opts->refreshes, error)
			    : browse_live(live, &report, &opts->annotation, error);

	if (live_has_ended(live, shown ? error : NULL))
		return shown && !*error;
	/* Nothing can make a reader leave another program's pipe. */
	if (!recorder->pid)
		_exit(shown ? EXIT_SUCCESS : say_error(*error));
	kill(recorder->pid, SIGTERM);
	return shown;
}

static int run_top(struct top_opts *opts)
{
	struct recorder recorder = { .pipe = -1 };
	g_autoptr(GError) error = NULL;
	g_autofree char *path = NULL;

	if (!opts->input.paths) {
		if (!start_recorder(&recorder, opts, &error))
			return say_error(error);
		path = g_strdup_printf("/dev/fd/%d", recorder.pipe);
		cli_strings(&opts->input.paths, path, NULL);
	}

	struct inputs *inputs = inputs_create(&opts->input, &error);
	bool shown = inputs && show(opts, inputs, &recorder, &error);

	inputs_destroy(inputs);
	if (!stop_recorder(&recorder))
		return EXIT_FAILURE;
	return shown ? EXIT_SUCCESS : say_error(error);
}

int top_command(int argc, char **argv)
{
	g_autoptr(GPtrArray) recording = g_ptr_array_new_with_free_func(g_free);
	struct top_opts opts = { .report = REPORT_OPTS_INIT, .tick_ns = 2 * NS_PER_SECOND, .recording = recording };
	const struct cli_command command = {
		.name = "rep top",
		.usage = "[OPTION...]",
		.summary = "Browse a live profile of this machine.",
		.examples = "rep top\n"
			    "rep top -g -p 1234\n"
			    "rep top --refreshes 3 -s comm",
		.groups = (const struct cli_group[]){ { "Display", display_options, &opts },
						      { "Recording", recording_options, &opts },
						      { "Table", report_options, &opts.report },
						      { "Annotation", annotation_options, &opts.annotation },
						      { "Input", input_options, &opts.input },
						      { 0 } },
	};

	opts.report.least_percent = -1;
	cli_parse(&command, argc, argv);
	if (opts.tick_ns < SHORTEST_TICK_NS)
		cli_usage_error(&command, "--delay must be 50ms or more");
	if (opts.input.paths && (recording->len || opts.input.paths->len > 1))
		cli_usage_error(&command, "-i takes the place of the recording options, and of another -i");

	int status = run_top(&opts);

	annotation_opts_deinit(&opts.annotation);
	input_opts_deinit(&opts.input);
	return status;
}
