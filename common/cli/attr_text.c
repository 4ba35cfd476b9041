#include "common/cli/attr_text.h"

#include "format/features.h"

#include <inttypes.h>

#define FLAGS_OFFSET 40
#define PRECISE_IP_BIT 15

/* Each list has its names in the order of their numbers or bits, between spaces. */
static const char types[] = "HARDWARE SOFTWARE TRACEPOINT HW_CACHE RAW BREAKPOINT";
static const char hardware_events[] = "CPU_CYCLES INSTRUCTIONS CACHE_REFERENCES CACHE_MISSES BRANCH_INSTRUCTIONS "
				      "BRANCH_MISSES BUS_CYCLES STALLED_CYCLES_FRONTEND STALLED_CYCLES_BACKEND "
				      "REF_CPU_CYCLES";
static const char software_events[] =
	"CPU_CLOCK TASK_CLOCK PAGE_FAULTS CONTEXT_SWITCHES CPU_MIGRATIONS PAGE_FAULTS_MIN "
	"PAGE_FAULTS_MAJ ALIGNMENT_FAULTS EMULATION_FAULTS DUMMY BPF_OUTPUT CGROUP_SWITCHES";
static const char sample_bits[] = "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER "
				  "STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP "
				  "DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT";
static const char read_bits[] = "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST";
static const char branch_bits[] =
	"USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK "
	"IND_JUMP CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS";
static const char flag_bits[] =
	"disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle "
	"mmap comm freq inherit_stat enable_on_exec task watermark precise_ip precise_ip mmap_data "
	"sample_id_all exclude_host exclude_guest exclude_callchain_kernel exclude_callchain_user "
	"mmap2 comm_exec use_clockid context_switch write_backward namespaces ksymbol bpf_event "
	"aux_output cgroup text_poke build_id inherit_thread remove_on_exec sigtrap "
	"defer_callchain defer_output";

/* NULL past the end of @list. */
static char *name_in(const char *list, uint64_t index)
{
	g_auto(GStrv) names = g_strsplit(list, " ", 0);

	return index < g_strv_length(names) ? g_strdup(names[index]) : NULL;
}

static const char *pmu_name(const struct header *header, uint32_t type)
{
	struct cursor payload =
		cursor_over_bytes(header ? header->features[FEATURE_PMU_MAPPINGS] : NULL, header && header->swapped);

	for (size_t left = cursor_bound(&payload, cursor_u32(&payload), sizeof(uint64_t)); left; left--) {
		uint32_t number = cursor_u32(&payload);
		const char *name = feature_read_string(&payload);

		if (number == type && !payload.overrun)
			return name;
	}
	return NULL;
}

static void describe_type(GString *out, const struct header *header, uint32_t type)
{
	g_autofree char *name = name_in(types, type);
	const char *pmu = !name || type == PERF_TYPE_RAW ? pmu_name(header, type) : NULL;

	g_string_append_printf(out, ", type = %u", type);
	if (pmu)
		g_string_append_printf(out, " (%s)", pmu);
	else if (name)
		g_string_append_printf(out, " (PERF_TYPE_%s)", name);
}

static char *cache_event_name(uint64_t config)
{
	g_autofree char *cache = name_in("L1D L1I LL DTLB ITLB BPU NODE", config & 0xff);
	g_autofree char *operation = name_in("READ WRITE PREFETCH", config >> 8 & 0xff);
	g_autofree char *result = name_in("ACCESS MISS", config >> 16 & 0xff);

	if (!cache || !operation || !result)
		return NULL;
	return g_strdup_printf("CACHE_RESULT_%s | PERF_COUNT_HW_CACHE_OP_%s | PERF_COUNT_HW_CACHE_%s", result,
			       operation, cache);
}

static void describe_config(GString *out, const struct header *header, const struct event *event)
{
	uint64_t config = event->attr.config;
	uint32_t type = event->attr.type;
	const char *pmu = config >> 32 ? pmu_name(header, config >> 32) : NULL;
	g_autofree char *name = type == PERF_TYPE_HARDWARE   ? name_in(hardware_events, (uint32_t)config)
				: type == PERF_TYPE_SOFTWARE ? name_in(software_events, config)
				: type == PERF_TYPE_HW_CACHE ? cache_event_name(config)
							     : NULL;

	g_string_append_printf(out, ", config = %#" PRIx64, config);
	if (name && pmu)
		g_string_append_printf(out, " (%s/PERF_COUNT_HW_%s/)", pmu, name);
	else if (name)
		g_string_append_printf(out, " (PERF_COUNT_%s_%s)", type == PERF_TYPE_SOFTWARE ? "SW" : "HW", name);
	else if (type == PERF_TYPE_TRACEPOINT && event->name)
		g_string_append_printf(out, " (%s)", event->name);
}

static void describe_bits(GString *out, const char *field, uint64_t bits, const char *list)
{
	g_auto(GStrv) names = g_strsplit(list, " ", 0);
	const char *separator = "";

	if (bits)
		g_string_append_printf(out, ", %s = ", field);
	for (unsigned bit = 0; names[bit]; bit++) {
		if (bits >> bit & 1) {
			g_string_append_printf(out, "%s%s", separator, names[bit]);
			separator = "|";
		}
	}
}

static void describe_number(GString *out, const char *field, uint64_t value)
{
	if (value)
		g_string_append_printf(out, ", %s = %" PRIu64, field, value);
}

static void describe_hex(GString *out, const char *field, uint64_t value)
{
	if (value)
		g_string_append_printf(out, ", %s = %#" PRIx64, field, value);
}

static void describe_flags(GString *out, const struct event *event)
{
	g_auto(GStrv) names = g_strsplit(flag_bits, " ", 0);
	uint64_t flags;

	memcpy(&flags, event->attr_bytes + FLAGS_OFFSET, sizeof(flags));
	for (unsigned bit = 0; names[bit]; bit++) {
		if (bit == PRECISE_IP_BIT)
			describe_number(out, names[bit++], event->attr.precise_ip);
		else
			describe_number(out, names[bit], flags >> bit & 1);
	}
}

void attr_describe(GString *out, const struct header *header, const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	describe_type(out, header, attr->type);
	describe_number(out, "size", attr->size);
	describe_config(out, header, event);
	describe_number(out, "{ sample_period, sample_freq }", attr->sample_period);
	describe_bits(out, "sample_type", attr->sample_type, sample_bits);
	describe_bits(out, "read_format", attr->read_format, read_bits);
	describe_flags(out, event);
	describe_number(out, "{ wakeup_events, wakeup_watermark }", attr->wakeup_events);
	describe_number(out, "bp_type", attr->bp_type);
	describe_hex(out, "{ bp_addr, config1 }", attr->config1);
	describe_hex(out, "{ bp_len, config2 }", attr->config2);
	describe_bits(out, "branch_sample_type", attr->branch_sample_type, branch_bits);
	describe_hex(out, "sample_regs_user", attr->sample_regs_user);
	describe_number(out, "sample_stack_user", attr->sample_stack_user);
	describe_number(out, "clockid", (uint32_t)attr->clockid);
	describe_hex(out, "sample_regs_intr", attr->sample_regs_intr);
	describe_number(out, "aux_watermark", attr->aux_watermark);
	describe_number(out, "sample_max_stack", attr->sample_max_stack);
	describe_number(out, "aux_sample_size", attr->aux_sample_size);
	describe_number(out, "sig_data", attr->sig_data);
}
