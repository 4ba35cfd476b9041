/* Sends a sample for each call of the knock workload whose mark is in the map `mark`, and counts what became of it. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

char licence[] SEC("license") = "Dual MIT/GPL";

struct knock {
	char greeting[8];
	__u32 number;
	struct {
		__s16 low, high;
	} range;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} channel SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 3);
	__type(key, __u32);
	__type(value, __u32);
} mark SEC(".maps");

struct outcomes {
	__u64 sent, refused;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct outcomes);
#ifdef PINNED
	__uint(pinning, LIBBPF_PIN_BY_NAME);
#endif
} outcomes SEC(".maps");

struct call {
	__u64 common, number, mark, sequence;
};

SEC("tracepoint/syscalls/sys_enter_sched_rr_get_interval") int send_knock(struct call *call)
{
	__u32 *wanted = bpf_map_lookup_elem(&mark, &(__u32){ 2 });
	struct outcomes *so_far = bpf_map_lookup_elem(&outcomes, &(__u32){ 0 });
	struct knock knock = { "Hello!", call->sequence, { -1, 7 } };

	if (!wanted || !so_far || call->mark != *wanted)
		return 0;
	if (bpf_perf_event_output(call, &channel, BPF_F_CURRENT_CPU, &knock, sizeof(knock)) == 0)
		__sync_fetch_and_add(&so_far->sent, 1);
	else
		__sync_fetch_and_add(&so_far->refused, 1);
	return 0;
}
