#include "record/record_options.h"

#include <string.h>
#include <unistd.h>
#include <zstd.h>

#define RING_BYTES_MOST (UINT64_C(1) << 31)
#define SHORTEST_SWITCH_NS 10000000

/* A bare number counts pages. A second part sizes the buffer for hardware trace, which we do not record. */
bool ring_size_parse(void *target, const char *value, GError **error)
{
	g_autofree char *size = g_strndup(value, strcspn(value, ","));
	uint64_t *bytes = target;

	if (!*size)
		return true;
	if (!cli_size(bytes, size, error))
		return false;
	if (g_ascii_isdigit(size[strlen(size) - 1]) && *bytes <= RING_BYTES_MOST)
		*bytes *= getpagesize();
	return (*bytes && *bytes <= RING_BYTES_MOST) || fail(error, "'%s' is not between one page and 2G", value);
}

static bool parse_zstd_level(void *target, const char *value, GError **error)
{
	guint64 level = 1;

	if (value && !g_ascii_string_to_unsigned(value, 10, 0, ZSTD_maxCLevel(), &level, NULL))
		return fail(error, "'%s' is not a level from 1 to %d", value, ZSTD_maxCLevel());
	*(int *)target = level;
	return true;
}

static bool parse_embed_level(void *target, const char *value, GError **error)
{
	static const char *const names[] = { [EMBED_FULL] = "full", [EMBED_NAMES] = "names", [EMBED_NONE] = "none" };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		if (g_str_equal(value, names[i])) {
			*(enum embed_level *)target = i;
			return true;
		}
	}
	return fail(error, "'%s' is not none, names or full", value);
}

/* As in perf, 1m is a minute and 1M a megabyte. */
static bool parse_switch(void *target, const char *value, GError **error)
{
	struct output_opts *output = target;
	char unit = value && *value ? value[strlen(value) - 1] : '?';

	output->rotates = true;
	if (!value || g_str_equal(value, "signal"))
		return true;
	if (strchr("BKMG", unit) && cli_size(&output->switch_bytes, value, NULL) && output->switch_bytes)
		return true;
	if (strchr("smhd", unit) && cli_duration(&output->switch_ns, value, NULL))
		return output->switch_ns >= SHORTEST_SWITCH_NS || fail(error, "'%s' is shorter than 10ms", value);
	return fail(error, "'%s' is neither 'signal', a size such as 100M nor a time such as 30s", value);
}

static bool parse_delay(void *target, const char *value, GError **error)
{
	GArray **toggles_ms = target;
	g_auto(GStrv) times = g_strsplit_set(value, "-,", -1);
	bool valid = g_regex_match_simple("^(-1|\\d+|\\d+-\\d+(,\\d+-\\d+)*)$", value, G_REGEX_RAW, 0);
	unsigned previous_ms = 0;

	g_clear_pointer(toggles_ms, g_array_unref);
	if (g_str_equal(value, "0"))
		return true;
	*toggles_ms = g_array_new(FALSE, FALSE, sizeof(unsigned));
	for (char **time = times; valid && *value != '-' && *time; time++) {
		unsigned ms = 0;

		valid = cli_uint(&ms, *time, NULL) && ms >= previous_ms;
		g_array_append_val(*toggles_ms, ms);
		previous_ms = ms;
	}
	return valid || fail(error, "'%s' is neither milliseconds, -1 nor rising ranges such as 10-20,30-40", value);
}

static bool parse_synthesis(void *target, const char *value, GError **error)
{
	struct synthesis_opts *left_out = target;
	g_auto(GStrv) words = g_strsplit(value, ",", -1);

	left_out->no_threads = left_out->no_mappings = left_out->no_cgroups = true;
	for (char **word = words; *word; word++) {
		bool all = g_str_equal(*word, "all"), mappings = g_str_equal(*word, "mmap");
		bool threads = g_str_equal(*word, "task"), cgroups = g_str_equal(*word, "cgroup");

		if (!all && !mappings && !threads && !cgroups && !g_str_equal(*word, "no"))
			return fail(error, "'%s' is not no, all, task, mmap or cgroup", *word);
		left_out->no_threads &= !(all || mappings || threads);
		left_out->no_mappings &= !(all || mappings);
		left_out->no_cgroups &= !(all || cgroups);
	}
	return true;
}

/* perf's ways to spread its threads over the machine all leave the choice to us. */
static bool parse_drain_threads(void *target, const char *value, GError **error)
{
	static const char *const layouts[] = { "cpu", "core", "package", "numa", NULL };

	return !value || g_strv_contains(layouts, value) || cli_uint(target, value, error);
}

static bool parse_no_buffering(void *target, G_GNUC_UNUSED const char *value, G_GNUC_UNUSED GError **error)
{
	*(uint32_t *)target = 1;
	return true;
}

#define AT(field) offsetof(struct record_opts, field)

static const struct cli_option stack_options[] = {
	{ "off-cpu", 0, cli_flag, AT(session.off_cpu), NULL, "also record where threads wait; implies -g" },
	{ "latency", 0, cli_flag, AT(sampling.switch_events), NULL, "the same as --switch-events" },
	{ "keep-stacks", 0, cli_flag, AT(session.keep_stacks), NULL, "write raw stack dumps, for rep to unwind" },
	{ "join-stacks", 0, cli_flag, AT(session.join_stacks), NULL, "complete cut stacks from a thread's others" },
	{ 0 },
};

static const struct cli_option output_options[] = {
	{ "output", 'o', cli_string, AT(session.output.path), "FILE", "where to write; - is standard output" },
	{ "compression-level", 'z', parse_zstd_level, AT(session.output.zstd_level), "LEVEL", "compress with zstd",
	  CLI_OPTIONAL },
	{ "symbols", 0, parse_embed_level, AT(session.embed), "none|names|full", "which names the file carries" },
	{ "no-buildid", 'B', cli_flag, AT(session.no_build_ids), NULL, "list no build ids in the header" },
	{ "buildid-all", 0, cli_flag, AT(session.all_build_ids), NULL, "list those of unsampled files too" },
	{ "max-size", 0, cli_size, AT(session.output.max_bytes), "SIZE", "stop at this size, such as 100M" },
	{ "switch-output", 0, parse_switch, AT(session.output), "signal|SIZE|TIME",
	  "start a new file on SIGUSR2, at a size or after a time", CLI_OPTIONAL },
	{ "switch-max-files", 0, cli_uint, AT(session.output.max_files), "N", "keep only the latest N files" },
	{ "timestamp-filename", 0, cli_flag, AT(session.output.timestamp_name), NULL, "add the time to the name" },
	{ "overwrite", 0, cli_flag, AT(session.output.overwrite), NULL, "keep only the latest samples" },
	{ "verbose", 'v', cli_count, AT(verbosity), NULL, "show fallbacks; twice, each event's attributes" },
	{ "quiet", 'q', cli_flag, AT(session.quiet), NULL, "say nothing but errors" },
	{ 0 },
};

static const struct cli_option running_options[] = {
	{ "delay", 'D', parse_delay, AT(session.toggles_ms), "MS", "start later; -1 waits for --control" },
	{ "control", 0, cli_string, AT(session.control), "fifo:CTL[,ACK]", "take commands from FIFOs, or fd:N[,N]" },
	{ "mmap-pages", 'm', ring_size_parse, AT(session.ring_bytes), "SIZE", "each CPU's ring, in pages or as 8M" },
	{ "no-buffering", 0, parse_no_buffering, AT(sampling.wakeup_bytes), NULL, "read each sample at once" },
	{ "realtime", 'r', cli_uint, AT(session.realtime_priority), "N", "read the rings at this real-time priority" },
	{ "threads", 0, parse_drain_threads, AT(session.drain_threads), "N", "threads that read the rings",
	  CLI_OPTIONAL },
	{ "per-thread", 0, cli_flag, AT(sampling.no_inherit), NULL, "the same as --no-inherit" },
	{ "synth", 0, parse_synthesis, AT(session.synthesis), "WHAT",
	  "what to describe of running tasks: no, all, task, mmap, cgroup" },
	{ "proc-map-timeout", 0, cli_uint, AT(session.synthesis.patience_ms), "MS",
	  "how long to wait for a process's mappings" },
	{ "dry-run", 0, cli_flag, AT(dry_run), NULL, "check the command line, and exit" },
	{ 0 },
};

static const struct cli_option ignored_options[] = {
	{ "no-buildid-cache", 'N', cli_ignore, 0, NULL, "there is no cache to fill" },
	{ "timestamp-boundary", 0, cli_ignore, 0, NULL, "the first and last times are always kept" },
	{ "tail-synthesize", 0, cli_ignore, 0, NULL, "every file describes its tasks" },
	{ "aio", 0, cli_ignore, 0, "N", "writing never holds up reading", CLI_OPTIONAL },
	{ "affinity", 0, cli_ignore, 0, "node|cpu", "the scheduler places the threads" },
	{ "mmap-flush", 0, cli_ignore, 0, "SIZE", "rings are read whole" },
	{ "num-thread-synthesize", 0, cli_ignore, 0, "N", "one thread describes the tasks" },
	{ 0 },
};

static void check_conflicts(const struct cli_command *command, const struct record_opts *opts)
{
	const struct output_opts *output = &opts->session.output;

	if (output->max_files && !output->rotates)
		cli_usage_error(command, "--switch-max-files needs --switch-output");
	if (output->overwrite && output->switch_bytes)
		cli_usage_error(command, "with --overwrite no file grows, so --switch-output needs a time or 'signal'");
	if (opts->session.keep_stacks && opts->session.join_stacks)
		cli_usage_error(command, "--keep-stacks leaves unwinding to rep, so give --join-stacks to rep");
}

char **copy_command_line(int argc, char **argv)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);

	g_strv_builder_add(words, program ?: "rec");
	for (int i = 1; i < argc; i++)
		g_strv_builder_add(words, argv[i]);
	return g_strv_builder_end(words);
}

void record_opts_parse(struct record_opts *opts, int argc, char **argv)
{
	const struct cli_group groups[] = {
		{ "What to record", target_options, &opts->target },
		{ "Events and samples", event_request_options, &opts->requests },
		{ NULL, sampling_options, &opts->sampling },
		{ NULL, stack_options, opts },
		{ "Output", output_options, opts },
		{ "While recording", running_options, opts },
		{ "Options of perf's that change nothing here", ignored_options, opts },
		{ 0 },
	};
	const struct cli_command command = {
		.name = "rec",
		.usage = "[OPTION...] [--] [COMMAND [ARGUMENT...]]",
		.summary = "Record a command, running tasks or the whole machine into a perf.data file.",
		.examples = "rec -g -- make -j8\n"
			    "rec -a -g -- sleep 10\n"
			    "rec -g -p 1234\n"
			    "rec -a -g -F 99 --switch-output=1m --switch-max-files=60",
		.groups = groups,
		.runs_command = true,
	};

	opts->session = (struct session_opts){
		.sampling = &opts->sampling,
		.target = &opts->target,
		.command_line = copy_command_line(argc, argv),
		.output.path = "perf.data",
	};
	opts->session.command = cli_parse(&command, argc, argv);
	check_conflicts(&command, opts);
	if (opts->session.off_cpu && opts->sampling.call_graph.mode == CALL_GRAPH_NONE)
		opts->sampling.call_graph.mode = CALL_GRAPH_DWARF;
}

void record_opts_deinit(struct record_opts *opts)
{
	g_strfreev(opts->session.command_line);
	g_clear_pointer(&opts->session.toggles_ms, g_array_unref);
	target_opts_deinit(&opts->target);
	event_requests_deinit(&opts->requests);
}
