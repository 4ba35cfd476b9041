/* Reads counters when another BPF program starts and when it ends, and sums the differences for each CPU. */
#include "record/bpf/meter_maps.h"

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

/* The kernel offers bpf_perf_event_read_value() only to programs under a licence compatible with its own. */
char licence[] SEC("license") = "Dual MIT/GPL";

/* The counter of event E on CPU C is in slot C + E * cpu_count. */
const volatile struct {
	__u32 event_count, cpu_count;
} shape;

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} counters SEC(".maps");

struct readings_map {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, METER_MAX_EVENTS);
	__type(key, __u32);
	__type(value, struct bpf_perf_event_value);
};

struct readings_map starts SEC(".maps");
struct readings_map totals SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct meter_runs);
} runs SEC(".maps");

/* A failed read leaves zeros. */
static __always_inline void read_counter(__u32 event, struct bpf_perf_event_value *value)
{
	bpf_perf_event_read_value(&counters, bpf_get_smp_processor_id() + event * shape.cpu_count, value,
				  sizeof(*value));
}

static __always_inline void *element(void *map, __u32 index)
{
	return bpf_map_lookup_elem(map, &index);
}

SEC("fentry") int meter_enter(void)
{
	struct meter_runs *run = element(&runs, 0);

	if (!run)
		return 0;
	for (__u32 event = 0; event < shape.event_count && event < METER_MAX_EVENTS; event++) {
		struct bpf_perf_event_value *start = element(&starts, event);

		if (start)
			read_counter(event, start);
	}
	run->count++;
	run->started_ns = bpf_ktime_get_ns();
	return 0;
}

/* In the reverse order of the entry, so that the first event has the others' reads inside it and the last has none. */
SEC("fexit") int meter_exit(void)
{
	__u64 now_ns = bpf_ktime_get_ns();
	struct meter_runs *run = element(&runs, 0);

	if (!run || !run->started_ns)
		return 0;
	run->time_ns += now_ns - run->started_ns;
	run->started_ns = 0;
	for (__u32 done = 0; done < shape.event_count && done < METER_MAX_EVENTS; done++) {
		__u32 event = shape.event_count - 1 - done;
		struct bpf_perf_event_value now, *start = element(&starts, event), *total = element(&totals, event);

		read_counter(event, &now);
		if (!start || !total || !start->enabled || !now.enabled)
			continue;
		total->counter += now.counter - start->counter;
		total->enabled += now.enabled - start->enabled;
		total->running += now.running - start->running;
	}
	return 0;
}
