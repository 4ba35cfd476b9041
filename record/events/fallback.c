#include "record/events/fallback.h"

#include "format/descriptor.h"
#include "record/events/syscall.h"
#include "record/events/terms.h"
#include "record/target/privilege.h"

/* Something that older kernels lack. Its attrs are masks: `bits` show that an event uses it. */
struct attr_feature {
	const char *name;
	struct perf_event_attr bits;
	struct perf_event_attr dropped, substitute; /* nothing is dropped of one that the user asked for */
};

#define OPTIONAL(...)                                                                                                  \
	{ __VA_ARGS__ },                                                                                               \
	{                                                                                                              \
		__VA_ARGS__                                                                                            \
	}

static const struct attr_feature features[] = {
	{ "following children with :S needs Linux 6.12",
	  { .inherit = 1, .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID },
	  { .inherit = 1 } },
	{ "counting lost samples needs Linux 6.0", OPTIONAL(.read_format = PERF_FORMAT_LOST) },
	{ "build ids from the kernel need Linux 5.12", OPTIONAL(.build_id = 1) },
	{ "weights in parts need Linux 5.12",
	  OPTIONAL(.sample_type = PERF_SAMPLE_WEIGHT_STRUCT),
	  { .sample_type = PERF_SAMPLE_WEIGHT } },
	{ "--code-page-size needs Linux 5.11", { .sample_type = PERF_SAMPLE_CODE_PAGE_SIZE } },
	{ "--data-page-size needs Linux 5.11", { .sample_type = PERF_SAMPLE_DATA_PAGE_SIZE } },
	{ "--all-cgroups needs Linux 5.7 and CONFIG_CGROUP_PERF", { .sample_type = PERF_SAMPLE_CGROUP } },
	{ "records of BPF programs need Linux 5.1", OPTIONAL(.bpf_event = 1) },
	{ "records of kernel symbols need Linux 5.1", OPTIONAL(.ksymbol = 1) },
	{ "--switch-events needs Linux 4.3", { .context_switch = 1 } },
	{ "a choice of clock needs Linux 4.1", OPTIONAL(.use_clockid = 1) },
};

static bool has_all_bits(const struct perf_event_attr *attr, const struct perf_event_attr *bits)
{
	for (size_t i = 0; i < sizeof(*attr); i++)
		if (((const uint8_t *)bits)[i] & ~((const uint8_t *)attr)[i])
			return false;
	return true;
}

static bool kernel_lacks(const struct attr_feature *feature)
{
	struct perf_event_attr probe = feature->bits;

	probe.size = sizeof(probe);
	probe.type = PERF_TYPE_SOFTWARE;
	probe.config = PERF_COUNT_SW_DUMMY;
	probe.disabled = probe.exclude_kernel = probe.exclude_hv = true;

	AUTO_CLOSE int fd = event_syscall_open(&probe, 0, -1, -1, 0);

	return fd < 0 && errno == EINVAL;
}

static const struct attr_feature *find_missing(const struct perf_event_attr *attr)
{
	for (size_t i = 0; i < G_N_ELEMENTS(features); i++)
		if (has_all_bits(attr, &features[i].bits) && kernel_lacks(&features[i]))
			return &features[i];
	return NULL;
}

const char *fallback_missing_feature(const struct perf_event_attr *attr)
{
	const struct attr_feature *missing = find_missing(attr);

	return missing ? missing->name : NULL;
}

static const char *drop_missing_feature(struct live_event *event)
{
	const struct attr_feature *missing = find_missing(&event->attr);

	if (!missing || has_all_bits(&(struct perf_event_attr){ 0 }, &missing->dropped))
		return NULL;
	for (size_t i = 0; i < sizeof(event->attr); i++) {
		event->attr_bytes[i] &= ~((const uint8_t *)&missing->dropped)[i];
		event->attr_bytes[i] |= ((const uint8_t *)&missing->substitute)[i];
	}
	return missing->name;
}

/* Other tracepoints fire in the kernel, so for user code alone they would silently record nothing. */
static bool fires_in_user_code(const struct live_event *event)
{
	return !event->tracepoint || g_str_has_prefix(event->tracepoint, "syscalls:") ||
	       g_str_has_prefix(event->tracepoint, "probe_") || g_str_has_prefix(event->tracepoint, "sdt_");
}

/* PMUs outside the cores cannot tell user code from the kernel, and would call the attempt invalid. */
static bool can_count_user_code(const struct live_event *event)
{
	const struct pmu *pmu = event->pmu;

	return fires_in_user_code(event) && !(pmu && (pmu->is_uncore || g_str_equal(pmu->name, "msr")));
}

static const char *ask_for_less_privilege(struct live_event *event)
{
	struct perf_event_attr *attr = &event->attr;

	if (!attr->exclude_kernel && !event->terms.has_privilege && can_count_user_code(event) && paranoid_forbids(1)) {
		attr->exclude_kernel = attr->exclude_hv = true;
		if (!event->terms.has_name)
			live_event_add_modifier(event, 'u');
		return "leaving out the kernel";
	}
	if (attr->exclude_kernel && attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_kernel) {
		attr->exclude_callchain_kernel = true;
		return "leaving the kernel out of call chains";
	}
	return NULL;
}

static const char *use_cpu_clock(struct live_event *event)
{
	struct perf_event_attr *attr = &event->attr;

	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	attr->precise_ip = 0;
	if (!event->terms.has_name)
		live_event_rename(event, g_strconcat("cpu-clock",
						     attr->exclude_kernel ? ":u"
						     : attr->exclude_user ? ":k"
									  : "",
						     NULL));
	return "sampling cpu-clock, since nothing samples cycles here";
}

static const char *ask_pmu_for_less(struct live_event *event, int cause, bool is_sampled)
{
	struct perf_event_attr *attr = &event->attr;

	if (event->terms.max_precision && attr->precise_ip) {
		attr->precise_ip--;
		return "asking for less precision";
	}
	if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX && cause == EINVAL) {
		attr->branch_sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_HW_INDEX;
		return "leaving out the index of the branch stack";
	}
	/* Arm's took no PMU in the config before Linux 6.6. A ring's CPU picks the right one just as well. */
	if (cause == ENOENT && is_sampled && (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE) &&
	    attr->config > UINT32_MAX) {
		attr->config &= UINT32_MAX;
		attr->precise_ip = event->terms.max_precision ? 3 : attr->precise_ip;
		return "leaving the choice of PMU to the kernel";
	}
	/* Apple's PMUs, and precise events on some others, cannot count in guests. */
	if (cause == EOPNOTSUPP && !attr->exclude_guest && !event->terms.has_guest_choice) {
		attr->exclude_guest = true;
		attr->precise_ip = event->terms.max_precision && is_sampled ? 3 : attr->precise_ip;
		return "leaving out guests";
	}
	return NULL;
}

const char *fallback_apply(struct live_event *event, int cause, const struct event_list *list)
{
	bool is_absent = cause == ENOENT || cause == ENXIO || cause == ENODEV;
	bool samples_cycles = !list->counting && event->attr.type == PERF_TYPE_HARDWARE &&
			      (uint32_t)event->attr.config == PERF_COUNT_HW_CPU_CYCLES;
	const char *change = NULL;

	if (cause == EACCES || cause == EPERM)
		change = ask_for_less_privilege(event);
	else if (cause == EINVAL)
		change = drop_missing_feature(event);
	/* AMD's precise sampling needs privileges, and answers ENOENT where a virtual machine hides it. */
	if (!change && (is_absent || cause == EINVAL || cause == EOPNOTSUPP || cause == EACCES))
		change = ask_pmu_for_less(event, cause, !list->counting);
	/* A PMU without an interrupt counts cycles, but cannot sample them. */
	if (!change && samples_cycles &&
	    (is_absent || (cause == EOPNOTSUPP && !event->attr.precise_ip && !event->attr.branch_sample_type)))
		change = use_cpu_clock(event);
	return change;
}
