/*
 * Sends one record for each system call, when it returns.
 *
 * By then the kernel has faulted in the strings that the call used, which a BPF program cannot do at entry.
 * Nothing here needs the kernel's BTF or tracefs: tasks are told apart by address, and registers are ABI.
 */
#include "record/trace/settings.h"

#include <linux/auxvec.h>
#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

#define CAPTURES_ROOM (3 * (CALL_STRING_MAX + sizeof(struct capture)))
#define ERRNO_MAX 4095
#define EXEC_STACK_WORDS 512

char licence_name[] SEC("license") =
	"Dual MIT/GPL"; /* the kernel keeps its tracing helpers for programs that allow the GPL */

const volatile struct trace_settings settings;
struct trace_state state;

struct task {
	struct call call;
	__u64 entry_ns;
	__u8 role;
	bool has_entered; /* we saw the start of the call that it is in, or it has just been forked */
	bool is_pending;  /* `call` waits for its return */
	bool awaits_exec;
};

struct message {
	__u32 captured; /* kept here, not in a register, so that the verifier's paths merge */
	struct call call;
	__u8 captures[CAPTURES_ROOM + sizeof(struct capture) + CALL_STRING_MAX];
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, TRACED_TASKS_MAX);
	__uint(key_size, sizeof(__u64));
	__uint(value_size, sizeof(struct task));
} tasks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1); /* rec sets it */
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u8));
} roles SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct message));
} messages SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} channel SEC(".maps");

#if defined(__TARGET_ARCH_x86)
#define USER32_CS 0x23

struct registers {
	__u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di, number, ip, cs, flags, sp;
};

static __always_inline bool is_32_bit(const struct registers *registers)
{
	return (__u16)registers->cs == USER32_CS;
}

static __always_inline __u64 stack_pointer(const struct registers *registers)
{
	return registers->sp;
}

static __always_inline void read_call(const struct registers *registers, struct call *call)
{
	/* The syscall instruction leaves the return address in rcx. Otherwise it was int 0x80, even in 64-bit code. */
	bool is_compat = is_32_bit(registers) || registers->cx != registers->ip;

	call->abi = is_compat ? ABI_COMPAT : ABI_NATIVE;
	call->number = registers->number;
	call->arguments[0] = is_compat ? (__u32)registers->bx : registers->di;
	call->arguments[1] = is_compat ? (__u32)registers->cx : registers->si;
	call->arguments[2] = is_compat ? (__u32)registers->dx : registers->dx;
	call->arguments[3] = is_compat ? (__u32)registers->si : registers->r10;
	call->arguments[4] = is_compat ? (__u32)registers->di : registers->r8;
	call->arguments[5] = is_compat ? (__u32)registers->bp : registers->r9;
}
#elif defined(__TARGET_ARCH_arm64)
#define PSTATE_32_BIT 0x10
#define COMPAT_SP 13

struct registers {
	__u64 x[31], sp, pc, pstate, first_argument;
	__u32 number;
};

static __always_inline bool is_32_bit(const struct registers *registers)
{
	return registers->pstate & PSTATE_32_BIT;
}

static __always_inline __u64 stack_pointer(const struct registers *registers)
{
	return is_32_bit(registers) ? registers->x[COMPAT_SP] : registers->sp;
}

static __always_inline void read_call(const struct registers *registers, struct call *call)
{
	__u64 mask = is_32_bit(registers) ? 0xffffffff : ~0ULL;

	call->abi = is_32_bit(registers) ? ABI_COMPAT : ABI_NATIVE;
	call->number = registers->number;
	for (int i = 0; i < CALL_ARGUMENTS; i++)
		call->arguments[i] = (i ? registers->x[i] : registers->first_argument) & mask;
}
#else
#error "rec trace knows the registers of x86-64 and AArch64 only"
#endif

static __always_inline const void *address(__u64 value)
{
	return (const void *)value;
}

static __always_inline void load_call(__u64 registers_address, struct call *call)
{
	struct registers registers;

	bpf_probe_read_kernel(&registers, sizeof(registers), address(registers_address));
	read_call(&registers, call);
}

static __always_inline const volatile struct call_plan *plan_of(const struct call *call)
{
	__u64 index = call->abi * CALL_NUMBERS + (call->number < CALL_NUMBERS ? call->number : CALL_NUMBERS - 1);

	/* The mask shows the verifier the bound, wherever the compiler has put the comparison. */
	barrier_var(index);
	return &settings.plans[index & (ABI_COUNT * CALL_NUMBERS - 1)];
}

/* As our namespace numbers it; 0 for a task in another. */
static __always_inline __u64 current_ids(void)
{
	struct bpf_pidns_info ids = { 0 };

	if (!settings.namespace_inode)
		return bpf_get_current_pid_tgid();
	bpf_get_ns_current_pid_tgid(settings.namespace_device, settings.namespace_inode, &ids, sizeof(ids));
	return (__u64)ids.tgid << 32 | ids.pid;
}

static __always_inline void add_task(__u64 key, const struct task *task)
{
	if (bpf_map_update_elem(&tasks, &key, task, BPF_ANY))
		__sync_fetch_and_add(&state.untracked, 1);
}

static __always_inline struct task *current_task(void)
{
	__u64 key = bpf_get_current_task();
	struct task *task = bpf_map_lookup_elem(&tasks, &key);

	if (task)
		return task;

	__u64 ids = current_ids();
	__u32 id = settings.roles_by_thread ? ids : ids >> 32;
	const __u8 *role = bpf_map_lookup_elem(&roles, &id);

	if (!role && !(settings.traces_all && ids))
		return NULL;
	/* Our own forks are followed from the first, so that no worker passes for a stranger. */
	if (!state.is_running && !(role && *role == ROLE_OURS))
		return NULL;

	bool awaits_exec = role && *role == ROLE_COMMAND;

	add_task(key, &(struct task){ .role = role && !awaits_exec ? *role : ROLE_TRACED, .awaits_exec = awaits_exec });
	return bpf_map_lookup_elem(&tasks, &key);
}

/* Only what arrives counts towards the limit: a ring may be full, and -C and -G leave the channel closed to others. */
static __always_inline void send(void *context, struct call *call, __u64 size)
{
	if (settings.max_calls && state.calls_sent >= settings.max_calls)
		return;
	if (!bpf_perf_event_output(context, &channel, BPF_F_CURRENT_CPU, call, size) && settings.max_calls)
		__sync_fetch_and_add(&state.calls_sent, 1);
}

static __always_inline void set_start(struct task *task)
{
	if (!state.first_entry_ns)
		state.first_entry_ns = task->entry_ns;
	task->call.start_ns = task->entry_ns > state.first_entry_ns ? task->entry_ns - state.first_entry_ns : 0;
}

static __always_inline bool passes_filters(const struct call *call)
{
	bool failed = call->result < 0 && call->result >= -ERRNO_MAX;

	return call->duration_ns >= settings.least_duration_ns && (failed || !settings.only_failures);
}

SEC("raw_tp/sys_enter")
int on_entry(struct bpf_raw_tracepoint_args *context)
{
	struct task *task = current_task();

	if (!task || task->role != ROLE_TRACED)
		return 0;

	struct call *call = &task->call;

	load_call(context->args[0], call);

	__u8 plan = plan_of(call)->flags;

	task->has_entered = true;
	task->is_pending = plan & (task->awaits_exec ? PLAN_EXECUTES : PLAN_SELECTED);
	if (!task->is_pending)
		return 0;
	call->flags = 0;
	call->result = 0;
	call->duration_ns = 0;
	call->tid = current_ids();
	bpf_get_current_comm(call->comm, sizeof(call->comm));
	task->entry_ns = bpf_ktime_get_ns();
	if (!task->awaits_exec)
		set_start(task);
	if (plan & PLAN_NEVER_RETURNS && passes_filters(call)) {
		call->flags = CALL_NO_RETURN;
		send(context, call, sizeof(*call));
	}
	return 0;
}

/* An exec takes its strings away, but the new stack has the path: AT_EXECFN follows the environment. */
static __noinline __u64 executed_path(__u64 registers_address)
{
	struct registers registers;

	bpf_probe_read_kernel(&registers, sizeof(registers), address(registers_address));

	__u64 sp = stack_pointer(&registers), argument_count = 0;
	volatile __u64 word_size = is_32_bit(&registers) ? 4 : 8;
	__u64 size = ((word_size - 1) & 7) + 1, previous = 0;

	bpf_probe_read_user(&argument_count, size, address(sp));

	__u64 at = sp + (argument_count + 2) * size;

	for (int i = 0; i < EXEC_STACK_WORDS; i++, at += size) {
		__u64 word = 0;

		bpf_probe_read_user(&word, size, address(at));
		if (previous == AT_EXECFN && word > sp)
			return word;
		previous = word;
	}
	return 0;
}

/* The bytes that @rule asks for, other than a string's. */
static __always_inline __u64 capture_size(__u8 rule, const struct call *call, __u64 next_argument)
{
	__u32 size = next_argument;

	if (rule == CAPTURE_OUT_TWO_INTS)
		return 2 * sizeof(__u32);
	if (rule == CAPTURE_TWO_LONGS)
		return call->abi == ABI_NATIVE ? 2 * sizeof(__u64) : 0;
	if (rule == CAPTURE_OUT_SOCKADDR)
		bpf_probe_read_user(&size, sizeof(size), address(next_argument));
	return size;
}

static __always_inline void capture(struct message *message, int index, __u8 rule, __u64 from)
{
	struct call *call = &message->call;
	bool is_output = rule == CAPTURE_OUT_STRING || rule == CAPTURE_OUT_SOCKADDR || rule == CAPTURE_OUT_TWO_INTS;
	__u64 at = *(volatile __u32 *)&message->captured;

	barrier_var(at);
	if (!rule || !from || at > CAPTURES_ROOM || (is_output && call->result < 0))
		return;

	struct capture *head = (struct capture *)&message->captures[at];
	long size;

	if (rule == CAPTURE_STRING || rule == CAPTURE_OUT_STRING) {
		size = bpf_probe_read_user_str(head + 1, CALL_STRING_MAX, address(from));
	} else {
		__u64 wanted = capture_size(rule, call, index + 1 < CALL_ARGUMENTS ? call->arguments[index + 1] : 0);

		barrier_var(wanted);
		if (wanted > CALL_SOCKADDR_MAX)
			wanted = CALL_SOCKADDR_MAX;
		size = bpf_probe_read_user(head + 1, wanted, address(from)) ?: (long)wanted;
	}
	if (size <= 0)
		return;
	*head = (struct capture){ .argument = index, .size = size };
	call->capture_count++;
	message->captured += sizeof(*head) + size;
}

static __always_inline void send_with_captures(struct bpf_raw_tracepoint_args *context, const struct call *call)
{
	struct message *message = bpf_map_lookup_elem(&messages, &(__u32){ 0 });
	const volatile struct call_plan *plan = plan_of(call);
	bool has_executed = plan->flags & PLAN_EXECUTES && !call->result;
	volatile __u64 path = has_executed ? executed_path(context->args[0]) : 0;
	volatile __u64 keeps_memory = has_executed ? 0 : ~0ULL;

	if (!message)
		return;
	message->call = *call;
	message->captured = 0;
	for (int i = 0; i < CALL_ARGUMENTS; i++)
		capture(message, i, plan->captures[i], (call->arguments[i] & keeps_memory) | path);

	__u64 size = sizeof(*call) + *(volatile __u32 *)&message->captured;

	barrier_var(size);
	if (size <= sizeof(*call) + sizeof(message->captures))
		send(context, &message->call, size);
}

/* Complete the task's call, and say whether it is one to send. */
static __always_inline bool finish_call(struct bpf_raw_tracepoint_args *context, struct task *task)
{
	struct call *call = &task->call;
	bool has_entered = task->has_entered, is_pending = task->is_pending;

	task->has_entered = task->is_pending = false;
	if (!is_pending && (has_entered || task->awaits_exec))
		return false;
	call->result = (__s64)context->args[1];
	if (is_pending) {
		call->duration_ns = bpf_ktime_get_ns() - task->entry_ns;
	} else {
		load_call(context->args[0], call);
		call->flags = CALL_NO_ENTRY;
		call->start_ns = call->duration_ns = 0;
	}
	if (call->abi == ABI_COMPAT && (__u32)call->result >= (__u32)-ERRNO_MAX)
		call->result = (__s32)call->result;

	bool is_selected = plan_of(call)->flags & PLAN_SELECTED;

	if (task->awaits_exec) {
		if (call->result)
			return false;
		task->awaits_exec = false;
		if (is_selected)
			set_start(task);
	}
	return is_selected && passes_filters(call);
}

SEC("raw_tp/sys_exit")
int on_return(struct bpf_raw_tracepoint_args *context)
{
	struct task *task = current_task();

	if (!task || task->role != ROLE_TRACED || !finish_call(context, task))
		return 0;
	if (task->call.flags)
		bpf_get_current_comm(task->call.comm, sizeof(task->call.comm));
	if (!(plan_of(&task->call)->flags & PLAN_CAPTURES)) {
		send(context, &task->call, sizeof(task->call));
		return 0;
	}
	bpf_get_current_comm(task->call.comm, sizeof(task->call.comm)); /* an exec has changed it */
	send_with_captures(context, &task->call);
	return 0;
}

SEC("raw_tp/sched_process_fork")
int on_fork(struct bpf_raw_tracepoint_args *context)
{
	const struct task *parent = current_task();

	if (!parent)
		return 0;

	__u8 role = parent->awaits_exec ? ROLE_OURS : parent->role;

	if (role == ROLE_OURS || (role == ROLE_TRACED && settings.follows_children))
		add_task(context->args[1], &(struct task){ .role = role, .has_entered = true });
	return 0;
}

SEC("raw_tp/sched_process_exit")
int on_task_exit(struct bpf_raw_tracepoint_args *context)
{
	__u64 key = context->args[0];

	bpf_map_delete_elem(&tasks, &key);
	return 0;
}

/* rec runs this at the end for each task in the map, so that a call that hangs is seen too. */
SEC("raw_tp")
int send_unfinished(struct bpf_raw_tracepoint_args *context)
{
	__u64 key = context->args[0];
	struct task *task = bpf_map_lookup_elem(&tasks, &key);

	if (!task || !task->is_pending || task->awaits_exec || task->call.flags)
		return 0;
	task->call.flags = CALL_UNFINISHED;
	task->call.duration_ns = bpf_ktime_get_ns() - task->entry_ns;
	if (passes_filters(&task->call))
		send(context, &task->call, sizeof(task->call));
	return 0;
}
