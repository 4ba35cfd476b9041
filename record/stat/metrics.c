#include "record/stat/metrics.h"

#define MISS_BIT (PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

static bool is_same_place(const struct row *a, const struct row *b)
{
	return a->place == b->place && g_strcmp0(a->cgroup, b->cgroup) == 0;
}

/* The count of the event like @row's, but with @config; or 0. A hybrid CPU's PMU is in a config's upper half. */
static double count_of_sibling(const struct tally *tally, const struct row *row, uint32_t config)
{
	const struct perf_event_attr *own = &row->event->attr;

	for (size_t i = 0; i < tally->rows->len; i++) {
		const struct row *other = tally_row(tally, i);
		const struct perf_event_attr *attr = &other->event->attr;

		if (live_event_is(other->event, own->type, (own->config & ~(uint64_t)UINT32_MAX) | config) &&
		    is_same_place(row, other) && attr->exclude_user == own->exclude_user &&
		    attr->exclude_kernel == own->exclude_kernel)
			return other->value.mean;
	}
	return 0;
}

static double clock_ns_beside(const struct tally *tally, const struct row *row)
{
	for (size_t i = 0; i < tally->rows->len; i++)
		if (row_is_clock(tally_row(tally, i)) && is_same_place(row, tally_row(tally, i)))
			return tally_row(tally, i)->value.mean;
	return 0;
}

static struct metric ratio(double part, double whole, struct metric shape)
{
	if (whole <= 0)
		return (struct metric){ 0 };
	shape.value = part / whole * (shape.is_percent ? 100 : 1);
	return shape;
}

static struct metric share(const struct tally *tally, const struct row *row, uint32_t of_config, const char *unit)
{
	return ratio(row->value.mean, count_of_sibling(tally, row, of_config),
		     (struct metric){ unit, .decimals = 2, .is_percent = true });
}

static struct metric hardware_metric(const struct tally *tally, const struct row *row)
{
	switch ((uint32_t)row->event->attr.config) {
	case PERF_COUNT_HW_CPU_CYCLES:
		return ratio(row->value.mean, clock_ns_beside(tally, row), (struct metric){ "GHz", .decimals = 3 });
	case PERF_COUNT_HW_INSTRUCTIONS:
		return ratio(row->value.mean, count_of_sibling(tally, row, PERF_COUNT_HW_CPU_CYCLES),
			     (struct metric){ "insn per cycle", .decimals = 2 });
	case PERF_COUNT_HW_BRANCH_MISSES:
		return share(tally, row, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "of all branches");
	case PERF_COUNT_HW_CACHE_MISSES:
		return share(tally, row, PERF_COUNT_HW_CACHE_REFERENCES, "of all cache refs");
	case PERF_COUNT_HW_STALLED_CYCLES_FRONTEND:
		return share(tally, row, PERF_COUNT_HW_CPU_CYCLES, "frontend cycles idle");
	case PERF_COUNT_HW_STALLED_CYCLES_BACKEND:
		return share(tally, row, PERF_COUNT_HW_CPU_CYCLES, "backend cycles idle");
	default:
		return (struct metric){ 0 };
	}
}

static struct metric cache_metric(const struct tally *tally, const struct row *row)
{
	static const char *const units[] = {
		"of all L1-dcache accesses",  "of all L1-icache accesses",  "of all LL-cache accesses",
		"of all dTLB cache accesses", "of all iTLB cache accesses",
	};
	uint32_t config = row->event->attr.config;
	uint8_t cache = config;

	if (!(config & MISS_BIT) || cache >= G_N_ELEMENTS(units))
		return (struct metric){ 0 };
	return share(tally, row, config & ~MISS_BIT, units[cache]);
}

static struct metric rate(const struct tally *tally, const struct row *row)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	struct metric metric =
		ratio(row->value.mean * 1e9, clock_ns_beside(tally, row), (struct metric){ *units, .decimals = 3 });

	for (size_t i = 1; i < G_N_ELEMENTS(units) && metric.value > 1000; i++) {
		metric.value /= 1000;
		metric.unit = units[i];
	}
	return metric;
}

static struct metric cost_per_run(const struct tally *tally, const struct row *row)
{
	double runs = 0;

	for (size_t i = 0; i < tally->programs->len; i++)
		if (tally_program(tally, i)->last.has_counters)
			runs += tally_program(tally, i)->runs.mean;
	if (row->place)
		return (struct metric){ 0 };
	return ratio(row->value.mean, runs,
		     (struct metric){ row_is_clock(row) ? "ns per run" : "per run", .decimals = 1 });
}

struct metric metric_of(const struct tally *tally, const struct row *row)
{
	struct metric metric = { 0 };

	if (!row_is_counted(row) || row->event->tool || row->event->unit)
		return metric;
	if (tally->programs->len)
		return cost_per_run(tally, row);
	if (row_is_clock(row))
		return ratio(row->value.mean, tally->elapsed_ns.mean,
			     (struct metric){ "CPUs utilized", .decimals = 3 });
	if (row->event->attr.type == PERF_TYPE_HARDWARE)
		metric = hardware_metric(tally, row);
	else if (row->event->attr.type == PERF_TYPE_HW_CACHE)
		metric = cache_metric(tally, row);
	return metric.unit ? metric : rate(tally, row);
}
