#include "record/rings/budget.h"

#include "record/events/pmu.h"

#include <unistd.h>

#define KB ((size_t)1 << 10)
#define MB ((size_t)1 << 20)

#define MACHINE_DUMP_BYTES_PER_SECOND (1024 * MB)
#define LOWEST_HZ 99
#define SMALL_DUMP (8 * KB)
#define FEWEST_DUMPS_IN_RING 8

/* How long a ring should last without its reader, and how long it must. */
#define WANTED_BRIDGE_MS 250
#define NEEDED_BRIDGE_MS 60
#define ALL_RINGS_MOST (256 * MB)
#define RING_MOST (16 * MB)
#define RING_USUAL (512 * KB)
#define RING_RATELESS (8 * MB)
#define RING_LEAST (16 * KB)

/* Generous sizes of a sample without a dump. */
#define PLAIN_SAMPLE 64
#define CHAINED_SAMPLE 768

static size_t power_of_two_below(size_t size)
{
	return (size_t)1 << (g_bit_storage(size) - 1);
}

static size_t power_of_two_above(size_t size)
{
	return power_of_two_below(2 * size - 1);
}

static bool has_rate(const struct live_event *event, const struct sampling *sampling)
{
	if (event->terms.has_rate)
		return event->attr.freq;
	if (sampling->period || event->attr.type == PERF_TYPE_TRACEPOINT || event->attr.type == PERF_TYPE_BREAKPOINT)
		return false;
	return !live_event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT);
}

void budget_request_describe(struct budget_request *request, const struct event_list *events,
			     const struct sampling *sampling)
{
	const struct pmu *core = NULL;

	request->frequency_hz = MIN(sampling->frequency_hz, sampling_max_hz());
	request->dump_bytes = sampling->call_graph.dump_bytes;
	request->has_chains = sampling->branch_filter || sampling->user_regs || sampling->intr_regs;
	for (size_t i = 0; i < events->events->len; i++) {
		const struct live_event *event = event_list_at(events, i);
		const struct call_graph *graph =
			event->terms.has_call_graph ? &event->terms.call_graph : &sampling->call_graph;

		if (event->is_side_band || (event->leader != event && event->leader->terms.sample_read))
			continue;
		request->has_dumps |= graph->mode == CALL_GRAPH_DWARF;
		request->has_chains |= graph->mode != CALL_GRAPH_NONE;
		request->dump_bytes = MAX(request->dump_bytes, graph->dump_bytes);
		if (!has_rate(event, sampling)) {
			request->has_rateless = true;
			continue;
		}

		/* Each CPU of a hybrid machine has only one of its PMUs. */
		bool is_hybrid = event->pmu && event->pmu->is_hybrid;

		core = core ?: is_hybrid ? event->pmu : NULL;
		request->rated_events += !is_hybrid || event->pmu == core;
		if (event->terms.has_rate)
			request->frequency_hz = MAX(request->frequency_hz, event->attr.sample_freq);
	}
}

static size_t usual_largest_ring(const struct budget_request *request)
{
	return MIN(RING_MOST, MAX(ALL_RINGS_MOST / request->cpus, RING_USUAL));
}

static size_t largest_ring(const struct budget_request *request)
{
	if (request->ring_bytes)
		return power_of_two_above(MAX(request->ring_bytes, (size_t)getpagesize()));
	/* The rest is for the side band. */
	return power_of_two_below(CLAMP(request->allowed_ring / 10 * 9, RING_LEAST, usual_largest_ring(request)));
}

static void fit_dumps(const struct budget_request *request, size_t ring, struct budget *budget)
{
	size_t events = MAX(request->rated_events, 1);
	size_t by_machine = MACHINE_DUMP_BYTES_PER_SECOND / request->busy_cpus / events;
	size_t by_ring = ring * 1000 / NEEDED_BRIDGE_MS / events;
	size_t bytes_per_second = MIN(by_machine, by_ring);
	size_t dump = request->dump_bytes ?: MIN(SAMPLING_MAX_DUMP_BYTES, ring / FEWEST_DUMPS_IN_RING);

	if (!request->frequency_hz && request->rated_events)
		budget->frequency_hz = CLAMP(bytes_per_second / dump, LOWEST_HZ, SAMPLING_DEFAULT_HZ);
	if (!request->dump_bytes)
		dump = MIN(dump, MAX(bytes_per_second / budget->frequency_hz, SMALL_DUMP));
	budget->dump_bytes = dump & ~(size_t)7;
	budget->rateless_dump_bytes = request->dump_bytes ?: MIN(SMALL_DUMP, dump);
	budget->limited_by_ring =
		by_ring < by_machine && (request->ring_bytes || 2 * ring <= usual_largest_ring(request));
}

static size_t wanted_ring(const struct budget_request *request, const struct budget *budget)
{
	size_t sample = (request->has_chains ? CHAINED_SAMPLE : PLAIN_SAMPLE) + budget->dump_bytes;
	size_t bridging = sample * budget->frequency_hz * request->rated_events * WANTED_BRIDGE_MS / 1000;
	size_t least = request->has_rateless ? RING_RATELESS : RING_USUAL;

	if (request->has_rateless && request->has_dumps)
		return RING_MOST;
	return power_of_two_above(MAX(MAX(bridging, least), FEWEST_DUMPS_IN_RING * (size_t)budget->dump_bytes));
}

struct budget budget_choose(const struct budget_request *request)
{
	struct budget budget = { .frequency_hz = request->frequency_hz ?: SAMPLING_DEFAULT_HZ };
	size_t page = getpagesize(), ring = largest_ring(request);

	if (request->has_dumps)
		fit_dumps(request, ring, &budget);
	if (!request->ring_bytes)
		ring = MAX(MIN(ring, wanted_ring(request, &budget)), page);

	size_t left = request->allowed_ring > ring ? request->allowed_ring - ring : 0;
	size_t fewest = MAX(RING_LEAST, 2 * (size_t)budget.dump_bytes);

	budget.rings = (struct ring_sizes){
		.samples = ring,
		.side_band = MAX(power_of_two_below(CLAMP(left, RING_LEAST, RING_USUAL)), page),
		.fewest_samples = request->ring_bytes ? ring : MAX(fewest, page),
	};
	return budget;
}
