/* From the command's settings and an event's own terms to its attr. */
#include "record/events/list.h"

#include "common/cli/message.h"
#include "record/events/registers.h"
#include "record/target/proc.h"

#include <inttypes.h>
#include <time.h>

#define DEFAULT_DUMP_BYTES 8192

unsigned sampling_max_hz(void)
{
	return kernel_file_number(100000, "/proc/sys/kernel/perf_event_max_sample_rate");
}

static bool is_bpf_output(const struct live_event *event)
{
	return live_event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT);
}

/* With {a,b}:S, the leader's samples carry the counts of b, which takes none of its own. */
static bool is_read_by_leader(const struct live_event *event)
{
	return event->leader != event && event->leader->terms.sample_read && !event->terms.has_rate;
}

static void set_rate(struct live_event *event, const struct sampling *sampling)
{
	struct perf_event_attr *attr = &event->attr;
	bool samples_every_hit = attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT;

	if (sampling->no_samples || is_read_by_leader(event)) {
		attr->freq = attr->sample_period = 0;
	} else if (event->terms.has_rate) {
		return;
	} else if (is_bpf_output(event) || (samples_every_hit && !sampling->period && !sampling->frequency_hz)) {
		attr->sample_period = 1;
	} else if (sampling->period) {
		attr->sample_period = sampling->period;
	} else {
		attr->freq = true;
		attr->sample_freq = sampling->frequency_hz ?: sampling->default_frequency_hz ?: SAMPLING_DEFAULT_HZ;
	}
}

static uint64_t wanted_fields(const struct sampling *sampling)
{
	return (sampling->data_addresses ? PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC : 0) |
	       (sampling->physical_addresses ? PERF_SAMPLE_PHYS_ADDR : 0) |
	       (sampling->data_page_size ? PERF_SAMPLE_DATA_PAGE_SIZE : 0) |
	       (sampling->code_page_size ? PERF_SAMPLE_CODE_PAGE_SIZE : 0) |
	       (sampling->raw ? PERF_SAMPLE_RAW | PERF_SAMPLE_CPU : 0) |
	       (sampling->weight ? PERF_SAMPLE_WEIGHT_STRUCT : 0) |
	       (sampling->transaction ? PERF_SAMPLE_TRANSACTION : 0) | (sampling->cgroups ? PERF_SAMPLE_CGROUP : 0);
}

static void set_fields(struct live_event *event, const struct sampling *sampling)
{
	struct perf_event_attr *attr = &event->attr;
	/* With PERIOD and no frequency, the kernel samples every hit of a tracepoint, whatever the period. */
	bool has_period = attr->freq || (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_period <= 1);

	attr->sample_type |= wanted_fields(sampling);
	if (attr->type == PERF_TYPE_TRACEPOINT || is_bpf_output(event))
		attr->sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_CPU;
	if (cli_chosen(sampling->sample_period, has_period) && !is_bpf_output(event))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	attr->branch_sample_type =
		event->terms.has_branch_filter ? event->terms.branch_filter : sampling->branch_filter;
	attr->sample_regs_user = sampling->user_regs;
	attr->sample_regs_intr = sampling->intr_regs;
}

static void set_call_graph(struct live_event *event, const struct sampling *sampling)
{
	struct perf_event_attr *attr = &event->attr;
	const struct call_graph *own = &event->terms.call_graph, *shared = &sampling->call_graph;
	enum call_graph_mode mode = event->terms.has_call_graph ? own->mode : shared->mode;
	uint32_t default_bytes = attr->freq ? sampling->default_dump_bytes : sampling->rateless_dump_bytes;

	if (mode == CALL_GRAPH_NONE && own->max_frames && !event->terms.has_call_graph)
		mode = CALL_GRAPH_FP;
	if (mode == CALL_GRAPH_NONE)
		return;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = own->max_frames ?: shared->max_frames;
	attr->exclude_callchain_kernel = sampling->user_callchains;
	attr->exclude_callchain_user |= sampling->kernel_callchains;
	if (attr->exclude_callchain_user)
		return;
	if (mode == CALL_GRAPH_LBR) {
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					   PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_NO_FLAGS |
					   PERF_SAMPLE_BRANCH_HW_INDEX;
	} else if (mode == CALL_GRAPH_DWARF && REGISTERS_ALL != 0) {
		attr->sample_regs_user |= REGISTERS_ALL;
		attr->sample_stack_user = own->dump_bytes ?: shared->dump_bytes ?: default_bytes ?: DEFAULT_DUMP_BYTES;
	} else {
		attr->sample_regs_user |= REGISTERS_FOR_FP_CHAIN;
	}
}

void live_event_confine(struct live_event *event, bool to_user, bool to_kernel)
{
	if (!to_user && !to_kernel)
		return;
	event->attr.exclude_kernel = to_user;
	event->attr.exclude_user = to_kernel;
	event->terms.has_privilege = true;
}

static void set_sampler(struct live_event *event, const struct sampling *sampling)
{
	struct perf_event_attr *attr = &event->attr;

	set_rate(event, sampling);
	set_fields(event, sampling);
	/* The function tracer may not touch user memory, since it traces page faults too. */
	attr->exclude_callchain_user = g_strcmp0(event->tracepoint, "ftrace:function") == 0;
	if (!is_read_by_leader(event))
		set_call_graph(event, sampling);
	attr->sample_type |= (attr->branch_sample_type ? PERF_SAMPLE_BRANCH_STACK : 0) |
			     (attr->sample_regs_user ? PERF_SAMPLE_REGS_USER : 0) |
			     (attr->sample_regs_intr ? PERF_SAMPLE_REGS_INTR : 0) |
			     (attr->sample_stack_user ? PERF_SAMPLE_STACK_USER : 0);
	attr->inherit_stat = sampling->per_thread_counts;
	if (sampling->per_thread_counts || sampling->running_time)
		attr->read_format |= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (event->terms.sample_read)
		attr->sample_type |= PERF_SAMPLE_READ;
	/* perf takes a member's layout from its own attr, though its samples are the leader's. */
	if (is_read_by_leader(event))
		attr->sample_type |= event->leader->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_PERIOD);
	if (event->leader != event && event->leader->terms.sample_read)
		event->leader->attr.read_format = attr->read_format |= PERF_FORMAT_GROUP;
	live_event_confine(event, sampling->all_user, sampling->all_kernel);
	if (event->terms.max_precision)
		attr->precise_ip = 3;
	/* Not on the side band, whose reader is woken for each record. */
	attr->context_switch = sampling->switch_events && event->position == 0;
	attr->watermark = sampling->wakeup_bytes != 0;
	attr->wakeup_watermark = sampling->wakeup_bytes;
}

static void set_side_band(struct perf_event_attr *attr, const struct sampling *sampling)
{
	attr->sample_period = 1;
	attr->watermark = attr->wakeup_watermark = 1;
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = attr->ksymbol = true;
	attr->bpf_event = !sampling->no_bpf_events;
	attr->build_id = !sampling->no_build_id_mmap;
	attr->mmap_data = sampling->data_addresses;
	attr->namespaces = sampling->namespaces;
	attr->cgroup = sampling->cgroups;
}

static void set_start(struct live_event *event, const struct target *target, bool inherit, bool on_exec)
{
	/* A perf event array takes no event that is inherited. */
	event->attr.inherit = cli_chosen(event->terms.inherit, inherit) && !is_bpf_output(event);
	event->attr.disabled = event->leader == event;
	event->attr.enable_on_exec = event->attr.disabled && on_exec && target->kind == TARGET_COMMAND;
}

static void set_common(struct live_event *event, const struct sampling *sampling, const struct target *target)
{
	struct perf_event_attr *attr = &event->attr;
	int clock = sampling->has_clock ? sampling->clock : CLOCK_MONOTONIC;

	set_start(event, target, !sampling->no_inherit && !target->threads_alone,
		  event->is_side_band || !sampling->starts_disabled);
	attr->sample_id_all = true;
	attr->sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	attr->read_format |= PERF_FORMAT_ID | PERF_FORMAT_LOST;
	if (event->is_side_band || cli_chosen(event->terms.time, cli_chosen(sampling->time, true)))
		attr->sample_type |= PERF_SAMPLE_TIME;
	if (target->kind == TARGET_CPUS || target->cpus_chosen || sampling->sample_cpu)
		attr->sample_type |= PERF_SAMPLE_CPU;
	attr->use_clockid = clock != SAMPLING_PERF_CLOCK;
	attr->clockid = attr->use_clockid ? clock : 0;
}

static bool limit_frequencies(struct event_list *list, bool strict, GError **error)
{
	uint64_t limit_hz = sampling_max_hz(), highest_hz = 0;

	for (size_t i = 0; i < list->events->len; i++) {
		struct perf_event_attr *attr = &event_list_at(list, i)->attr;

		if (attr->freq) {
			highest_hz = MAX(highest_hz, attr->sample_freq);
			attr->sample_freq = MIN(attr->sample_freq, limit_hz);
		}
	}
	if (highest_hz <= limit_hz)
		return true;

	g_autofree char *cure = g_strdup_printf("sudo sysctl kernel.perf_event_max_sample_rate=%" PRIu64, highest_hz);

	if (strict)
		return fail(error, "the kernel allows %" PRIu64 " Hz at most; to raise that: %s", limit_hz, cure);
	say("sampling at %" PRIu64 " Hz, the most that the kernel allows; to raise that: %s", limit_hz, cure);
	return true;
}

static bool check_conflicts(const struct sampling *sampling, GError **error)
{
	if (sampling->frequency_hz && sampling->period)
		return fail(error, "-F and -c cannot be used together");
	if (sampling->all_user && sampling->all_kernel)
		return fail(error, "--all-user and --all-kernel cannot be used together");
	if (sampling->call_graph.mode == CALL_GRAPH_LBR && sampling->branch_filter)
		return fail(error, "--call-graph lbr needs the branch stack for itself, so it cannot go with -b or -j");
	return true;
}

bool event_list_configure(struct event_list *list, const struct sampling *sampling, const struct target *target,
			  GError **error)
{
	if (!check_conflicts(sampling, error))
		return false;
	for (size_t i = 0; i < list->events->len; i++) {
		struct live_event *event = event_list_at(list, i);

		if (event->tool)
			return fail(error, "'%s' cannot be sampled; count it with 'rec stat'", event->name);
		set_common(event, sampling, target);
		if (event->is_side_band)
			set_side_band(&event->attr, sampling);
		else
			set_sampler(event, sampling);
	}
	return limit_frequencies(list, sampling->strict_frequency, error);
}

void event_list_configure_counting(struct event_list *list, const struct target *target, bool inherit, bool on_exec)
{
	list->counting = true;
	for (size_t i = 0; i < list->events->len; i++) {
		struct live_event *event = event_list_at(list, i);

		set_start(event, target, inherit, on_exec);
		event->attr.freq = event->attr.sample_period = 0;
		event->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	}
}
