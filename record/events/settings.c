#include "record/events/settings.h"

#include "format/abi.h"
#include "format/put.h"
#include "record/events/registers.h"

#include <time.h>
#include <unistd.h>

static void clear_request(void *element)
{
	g_free(((struct event_request *)element)->filter);
}

void event_requests_deinit(struct event_requests *requests)
{
	g_clear_pointer(&requests->items, g_array_unref);
}

static bool add_request(void *target, const char *value, G_GNUC_UNUSED GError **error)
{
	struct event_requests *requests = target;
	struct event_request request = { .text = value };

	if (!requests->items) {
		requests->items = g_array_new(FALSE, FALSE, sizeof(request));
		g_array_set_clear_func(requests->items, clear_request);
	}
	g_array_append_val(requests->items, request);
	return true;
}

static bool add_filter(void *target, const char *value, GError **error)
{
	GArray *items = ((struct event_requests *)target)->items;

	if (!items)
		return fail(error, "it must follow the -e of a tracepoint");

	struct event_request *last = &g_array_index(items, struct event_request, items->len - 1);
	g_autofree char *earlier = last->filter;

	last->filter = earlier ? g_strdup_printf("(%s) && (%s)", earlier, value) : g_strdup(value);
	return true;
}

static bool exclude_ourselves(void *target, G_GNUC_UNUSED const char *value, GError **error)
{
	g_autofree char *filter = g_strdup_printf("common_pid != %d", getpid());

	return add_filter(target, filter, error);
}

const struct cli_option event_request_options[] = {
	{ "event", 'e', add_request, 0, "EVENTS", "the events, as `rec list` names them" },
	{ "pfm-events", 0, add_request, 0, "EVENTS", "the same as -e" },
	{ "filter", 0, add_filter, 0, "EXPRESSION", "keep only these hits of the tracepoint before it" },
	{ "exclude-perf", 0, exclude_ourselves, 0, NULL, "leave out rec's own hits of the tracepoint before it" },
	{ 0 },
};

bool call_graph_parse_dump_size(const char *text, struct call_graph *call_graph, GError **error)
{
	uint64_t bytes = 0;

	if (!cli_size(&bytes, text, NULL) || !bytes || bytes > UINT16_MAX + 1)
		return fail(error, "'%s' is not a stack size from 8 to %d bytes", text, SAMPLING_MAX_DUMP_BYTES);
	call_graph->dump_bytes = MIN(round_up(bytes, sizeof(uint64_t)), SAMPLING_MAX_DUMP_BYTES);
	return true;
}

bool call_graph_parse_depth(const char *text, struct call_graph *call_graph, GError **error)
{
	unsigned frames = 0;

	if (!cli_uint(&frames, text, NULL) || frames > UINT16_MAX)
		return fail(error, "'%s' is not a number of frames up to %d", text, UINT16_MAX);
	call_graph->max_frames = frames;
	return true;
}

bool call_graph_parse(const char *text, struct call_graph *call_graph, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(text, ",", 2);

	if (g_strcmp0(parts[0], "fp") == 0) {
		call_graph->mode = CALL_GRAPH_FP;
		return !parts[1] || call_graph_parse_depth(parts[1], call_graph, error);
	}
	if (g_strcmp0(parts[0], "dwarf") == 0) {
		call_graph->mode = CALL_GRAPH_DWARF;
		return !parts[1] || call_graph_parse_dump_size(parts[1], call_graph, error);
	}
	if (g_str_equal(text, "lbr"))
		call_graph->mode = CALL_GRAPH_LBR;
	else if (g_str_equal(text, "no") || g_str_equal(text, "none"))
		call_graph->mode = CALL_GRAPH_NONE;
	else
		return fail(error, "'%s' is not fp[,DEPTH], dwarf[,SIZE], lbr or no", text);
	return true;
}

static bool parse_call_graph(void *target, const char *value, GError **error)
{
	return call_graph_parse(value, target, error);
}

static bool want_call_graph(void *target, G_GNUC_UNUSED const char *value, G_GNUC_UNUSED GError **error)
{
	struct call_graph *call_graph = target;

	if (call_graph->mode == CALL_GRAPH_NONE)
		call_graph->mode = CALL_GRAPH_DWARF;
	return true;
}

static bool parse_frequency(void *target, const char *value, GError **error)
{
	struct sampling *sampling = target;

	if (g_ascii_strcasecmp(value, "max") == 0)
		sampling->frequency_hz = sampling_max_hz();
	else if (!cli_uint(&sampling->frequency_hz, value, error))
		return false;
	return sampling->frequency_hz || fail(error, "the rate must be above 0");
}

static bool parse_period(void *target, const char *value, GError **error)
{
	return cli_u64(target, value, error) && (*(uint64_t *)target || fail(error, "the period must be above 0"));
}

bool branch_filter_parse(void *target, const char *value, GError **error)
{
	/* In the order of the kernel's bits. */
	static const char *const kinds[] = {
		"u",	    "k",	 "hv",	      "any",	  "any_call", "any_ret", "ind_call",
		"abort_tx", "in_tx",	 "no_tx",     "cond",	  "stack",    "ind_jmp", "call",
		"no_flags", "no_cycles", "save_type", "hw_index", "priv",     "counter", NULL,
	};
	g_auto(GStrv) names = g_strsplit(value ?: "", ",", -1);
	uint64_t *filter = target;

	for (char **name = names; *name; name++) {
		unsigned bit = 0;

		while (kinds[bit] && g_ascii_strcasecmp(*name, kinds[bit]) != 0)
			bit++;
		if (!kinds[bit]) {
			g_autofree char *known = g_strjoinv(", ", (char **)kinds);

			return fail(error, "'%s' is not one of %s", *name, known);
		}
		*filter |= UINT64_C(1) << bit;
	}
	if (!(*filter & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL))
		*filter |= PERF_SAMPLE_BRANCH_ANY;
	return true;
}

static bool parse_clock(void *target, const char *value, GError **error)
{
	static const struct {
		const char *name;
		int clock;
	} clocks[] = {
		{ "monotonic", CLOCK_MONOTONIC },
		{ "mono", CLOCK_MONOTONIC },
		{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
		{ "raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", CLOCK_REALTIME },
		{ "real", CLOCK_REALTIME },
		{ "boottime", CLOCK_BOOTTIME },
		{ "boot", CLOCK_BOOTTIME },
		{ "tai", CLOCK_TAI },
		{ "perf", SAMPLING_PERF_CLOCK },
	};
	struct sampling *sampling = target;
	const char *name = value + (g_ascii_strncasecmp(value, "CLOCK_", 6) == 0 ? 6 : 0);
	unsigned number = 0;
	bool is_number = cli_uint(&number, value, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(clocks); i++) {
		if (is_number ? (int64_t)number == clocks[i].clock : g_ascii_strcasecmp(name, clocks[i].name) == 0) {
			sampling->has_clock = true;
			sampling->clock = clocks[i].clock;
			return true;
		}
	}
	return fail(error, "'%s' is not one of mono, raw, real, boot, tai and perf", value);
}

#define AT(field) offsetof(struct sampling, field)

const struct cli_option sampling_options[] = {
	{ "freq", 'F', parse_frequency, 0, "HZ|max", "samples per second (4000)" },
	{ "count", 'c', parse_period, AT(period), "N", "take a sample every N events instead" },
	{ "strict-freq", 0, cli_flag, AT(strict_frequency), NULL, "refuse a rate above the kernel's limit" },
	{ NULL, 'g', want_call_graph, AT(call_graph), NULL, "record whole stacks" },
	{ "call-graph", 0, parse_call_graph, AT(call_graph), "MODE",
	  "record stacks by dwarf[,SIZE], fp[,DEPTH] or lbr" },
	{ "user-callchains", 0, cli_flag, AT(user_callchains), NULL, "only the user part of stacks" },
	{ "kernel-callchains", 0, cli_flag, AT(kernel_callchains), NULL, "only the kernel part of stacks" },
	{ "all-user", 0, cli_flag, AT(all_user), NULL, "sample user code only" },
	{ "all-kernel", 0, cli_flag, AT(all_kernel), NULL, "sample the kernel only" },
	{ "no-inherit", 'i', cli_flag, AT(no_inherit), NULL, "leave out children and new threads" },
	{ "data", 'd', cli_flag, AT(data_addresses), NULL, "record data addresses" },
	{ "phys-data", 0, cli_flag, AT(physical_addresses), NULL, "record physical data addresses" },
	{ "data-page-size", 0, cli_flag, AT(data_page_size), NULL, "record the size of the data's page" },
	{ "code-page-size", 0, cli_flag, AT(code_page_size), NULL, "record the size of the code's page" },
	{ "stat", 's', cli_flag, AT(per_thread_counts), NULL, "record each thread's counts" },
	{ "no-samples", 'n', cli_flag, AT(no_samples), NULL, "take no samples" },
	{ "timestamp", 'T', cli_choice, AT(time), NULL, "record the time of samples (the default)" },
	{ "period", 'P', cli_choice, AT(sample_period), NULL, "record the period of samples" },
	{ "sample-cpu", 0, cli_flag, AT(sample_cpu), NULL, "record the CPU of samples" },
	{ "sample-identifier", 0, cli_ignore, 0, NULL, "record the event of samples (always done)" },
	{ "raw-samples", 'R', cli_flag, AT(raw), NULL, "record the raw payload of samples" },
	{ "weight", 'W', cli_flag, AT(weight), NULL, "record the weight of samples, such as a latency" },
	{ "transaction", 0, cli_flag, AT(transaction), NULL, "record transaction flags" },
	{ "running-time", 0, cli_flag, AT(running_time), NULL, "record enabled and running times with :S" },
	{ "branch-any", 'b', branch_filter_parse, AT(branch_filter), NULL, "record the last branches" },
	{ "branch-filter", 'j', branch_filter_parse, AT(branch_filter), "KINDS",
	  "record the last branches of these kinds" },
	{ "user-regs", 0, registers_parse, AT(user_regs), "NAMES", "record user registers", CLI_OPTIONAL },
	{ "intr-regs", 'I', registers_parse, AT(intr_regs), "NAMES", "record registers at the interrupt",
	  CLI_OPTIONAL },
	{ "clockid", 'k', parse_clock, 0, "CLOCK", "mono (the default), raw, real, boot, tai or perf" },
	{ "switch-events", 0, cli_flag, AT(switch_events), NULL, "record context switches" },
	{ "all-cgroups", 0, cli_flag, AT(cgroups), NULL, "record the cgroup of samples" },
	{ "namespaces", 0, cli_flag, AT(namespaces), NULL, "record the namespaces of tasks" },
	{ "no-bpf-event", 0, cli_flag, AT(no_bpf_events), NULL, "leave out the loading of BPF programs" },
	{ "no-buildid-mmap", 0, cli_flag, AT(no_build_id_mmap), NULL, "do not ask the kernel for build ids" },
	{ 0 },
};
