/* Times the waits of threads, and decides which of them are worth a stack dump. See off_cpu.h. */
#include "record/off_cpu/waits.h"

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

#define PF_EXITING 4
#define THREADS_MOST 32768
#define CALLER_WORDS 48

#define THREAD_STEP_NS 1000000ULL
#define THREAD_BURST 64
/* Waits without a dump are reported in multiples of this, or when a CPU has many to report, of the larger. */
#define QUANTUM_NS 1000000ULL
#define BUSY_QUANTUM_NS 100000000ULL

struct mm_struct {
	unsigned long start_code, end_code;
} __attribute__((preserve_access_index));

struct task_struct {
	unsigned int flags;
	int pid, tgid;
	struct mm_struct *mm;
} __attribute__((preserve_access_index));

struct bpf_iter_meta {
	struct seq_file *seq;
} __attribute__((preserve_access_index));

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
} __attribute__((preserve_access_index));

struct cpu_allowances {
	__u64 dumps, reports;
};

const volatile struct wait_settings settings SEC(".rodata.settings");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, THREADS_MOST);
	__type(key, __u32);
	__type(value, struct wait_thread);
} threads SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct cpu_allowances);
} cpus SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} reports SEC(".maps");

/* An allowance is the time by which all that was spent will have been earned. */
static __always_inline bool can_spend(__u64 allowance, __u64 now, __u64 step_ns, __u64 burst)
{
	return allowance < now + step_ns * burst;
}

static __always_inline __u64 spend(__u64 allowance, __u64 now, __u64 step_ns)
{
	return (allowance > now ? allowance : now) + step_ns;
}

static __always_inline struct cpu_allowances *this_cpu(void)
{
	__u32 only = 0;

	return bpf_map_lookup_elem(&cpus, &only);
}

/* Two functions with frames of one size wait at the same ip and sp. Their return addresses tell them apart. */
static __noinline __u32 hash_callers(__u64 sp, __u64 code_start, __u64 code_size)
{
	__u64 words[CALLER_WORDS / 2];
	__u32 hash = 0;

	for (unsigned half = 0; half < 2; half++) {
		bpf_probe_read_user(words, sizeof(words), (const void *)(sp + half * sizeof(words)));
		for (unsigned i = 0; i < CALLER_WORDS / 2; i++) {
			__u64 offset = words[i] - code_start;
			/* All ones inside the code. A branch would double the verifier's work for each word. */
			__u64 inside = (__s64)(~offset & (offset - code_size)) >> 63;

			asm volatile("" : "+r"(inside));
			hash = hash * 31 + (offset & inside);
		}
	}
	return hash;
}

static __always_inline struct wait_place current_place(struct task_struct *task)
{
	const char *registers = (const char *)bpf_task_pt_regs(task);
	struct mm_struct *memory = task->mm;
	struct wait_place place = { 0 };

	bpf_probe_read_kernel(&place.ip, sizeof(place.ip), registers + settings.ip_offset);
	bpf_probe_read_kernel(&place.sp, sizeof(place.sp), registers + settings.sp_offset);
	if (memory)
		place.callers = hash_callers(place.sp, memory->start_code, memory->end_code - memory->start_code);
	return place;
}

static __always_inline struct wait_thread *current_thread(struct task_struct *task)
{
	static const struct wait_thread blank;
	__u32 tid = task->pid;
	struct wait_thread *thread = bpf_map_lookup_elem(&threads, &tid);

	if (thread)
		return thread;
	bpf_map_update_elem(&threads, &tid, &blank, BPF_NOEXIST);
	return bpf_map_lookup_elem(&threads, &tid);
}

/* Repeats get half of each burst, so that a flood of them leaves room for a new place. */
static __always_inline bool allow_dump(struct wait_thread *thread, __u64 now, bool is_repeat)
{
	struct cpu_allowances *cpu = this_cpu();

	if (!cpu || !can_spend(thread->dump_allowance, now, THREAD_STEP_NS, THREAD_BURST >> is_repeat) ||
	    !can_spend(cpu->dumps, now, settings.cpu_step_ns, settings.cpu_burst >> is_repeat))
		return false;
	thread->dump_allowance = spend(thread->dump_allowance, now, THREAD_STEP_NS);
	cpu->dumps = spend(cpu->dumps, now, settings.cpu_step_ns);
	return true;
}

/* Set thread->place to the best match for @here. True if that is exact. Global, so that it is verified only once. */
__noinline int find_place(struct wait_thread *thread, const struct wait_place *here)
{
	if (!thread || !here)
		return false;
	thread->place = WAIT_NO_PLACE;
	for (__u32 i = 0; i < WAIT_PLACES; i++) {
		const struct wait_place *place = &thread->places[i];

		if (place->ip != here->ip || place->sp != here->sp || !place->dump_time)
			continue;
		thread->place = i;
		if (place->callers == here->callers)
			return true;
	}
	return false;
}

__noinline int oldest_place(const struct wait_thread *thread)
{
	__u64 oldest_time = ~0ULL;
	int oldest = 0;

	for (int i = 0; thread && i < WAIT_PLACES; i++) {
		if (thread->places[i].dump_time < oldest_time) {
			oldest_time = thread->places[i].dump_time;
			oldest = i;
		}
	}
	return oldest;
}

/* The filter of the context-switch event, which fires as a thread leaves its CPU. Non-zero lets the sample through. */
SEC("perf_event")
int wait_begins(__attribute__((unused)) void *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct wait_thread *thread = task->pid && !(task->flags & PF_EXITING) ? current_thread(task) : NULL;

	if (!thread)
		return false;

	struct wait_place here = current_place(task);
	bool is_repeat = find_place(thread, &here);

	thread->pid = task->tgid;
	thread->since = bpf_ktime_get_ns();
	if (!allow_dump(thread, thread->since, is_repeat))
		return false;
	if (!is_repeat)
		thread->place = oldest_place(thread);
	here.dump_time = thread->since;
	here.dump_cpu = bpf_get_smp_processor_id();
	thread->places[thread->place % WAIT_PLACES] = here;
	return true;
}

static __always_inline bool report(const struct wait_thread *thread, __u32 tid, __u64 now, __u64 ns, bool exited)
{
	struct wait_report wait = {
		now, ns, thread->pid, tid, thread->place, exited, thread->places[thread->place % WAIT_PLACES],
	};

	return bpf_ringbuf_output(&reports, &wait, sizeof(wait), BPF_RB_NO_WAKEUP) == 0;
}

/* The longer a wait, the likelier it is to complete a quantum, so each place gets its true share of the sum. */
static __always_inline void report_quanta(struct wait_thread *thread, __u32 tid, __u64 now)
{
	struct cpu_allowances *cpu = thread->unreported_ns >= QUANTUM_NS ? this_cpu() : NULL;

	if (!cpu)
		return;

	bool is_busy = !can_spend(cpu->reports, now, settings.cpu_step_ns, settings.cpu_burst);
	__u64 rest = thread->unreported_ns % (is_busy ? BUSY_QUANTUM_NS : QUANTUM_NS);

	if (rest == thread->unreported_ns || !report(thread, tid, now, thread->unreported_ns - rest, false))
		return;
	thread->unreported_ns = rest;
	if (!is_busy)
		cpu->reports = spend(cpu->reports, now, settings.cpu_step_ns);
}

SEC("raw_tp/sched_switch")
int wait_ends(struct bpf_raw_tracepoint_args *context)
{
	const struct task_struct *next = (const void *)context->args[2];
	__u32 tid = 0;

	bpf_probe_read_kernel(&tid, sizeof(tid), &next->pid);

	struct wait_thread *thread = bpf_map_lookup_elem(&threads, &tid);

	if (!thread || !thread->since)
		return 0;

	__u64 now = bpf_ktime_get_ns(), ns = now - thread->since;
	bool has_own_dump = thread->places[thread->place % WAIT_PLACES].dump_time == thread->since;

	thread->since = 0;
	if (has_own_dump && report(thread, tid, now, ns, false))
		return 0;
	thread->unreported_ns += ns;
	report_quanta(thread, tid, now);
	return 0;
}

SEC("raw_tp/sched_process_exit")
int thread_exits(__attribute__((unused)) void *context)
{
	__u32 tid = bpf_get_current_pid_tgid();
	const struct wait_thread *thread = bpf_map_lookup_elem(&threads, &tid);

	if (thread) {
		report(thread, tid, bpf_ktime_get_ns(), thread->unreported_ns, true);
		bpf_map_delete_elem(&threads, &tid);
	}
	return 0;
}

SEC("iter/task")
int list_sleepers(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;

	if (!task)
		return 0;

	__u32 tid = task->pid;
	const struct wait_thread *thread = bpf_map_lookup_elem(&threads, &tid);
	struct wait_registers saved = { .tid = tid };

	if (thread && thread->since) {
		bpf_probe_read_kernel(saved.words, settings.registers_size, (const void *)bpf_task_pt_regs(task));
		bpf_seq_write(context->meta->seq, &saved, sizeof(saved));
	}
	return 0;
}

/* The kernel keeps the helpers that read memory for programs under a licence compatible with its own. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";
