/* What rec and the BPF programs of `rec trace` share. */
#pragma once

#include "common/trace/syscalls/call.h"

#define TRACED_TASKS_MAX 32768

enum plan_flags {
	PLAN_SELECTED = 1,
	PLAN_EXECUTES = 2,
	PLAN_NEVER_RETURNS = 4,
	PLAN_CAPTURES = 8,
};

/** What to do about one system call. */
struct call_plan {
	__u8 flags;
	__u8 captures[CALL_ARGUMENTS]; /* enum capture_rule */
	__u8 reserved;
};

/** What a pid in the map `roles` is to the trace. Children inherit the first two. */
enum task_role {
	ROLE_TRACED = 1,
	ROLE_OURS,
	ROLE_IGNORED,
	ROLE_COMMAND, /* ours until it has executed, and traced from that call on */
};

struct trace_settings {
	__u64 least_duration_ns;
	__u64 max_calls;			 /* 0 for no limit */
	__u64 namespace_device, namespace_inode; /* of our pid namespace; 0 in the initial one */
	__u8 traces_all;			 /* tasks without a role too */
	__u8 roles_by_thread;
	__u8 follows_children;
	__u8 only_failures;
	struct call_plan plans[ABI_COUNT * CALL_NUMBERS];
};

struct trace_state {
	__u64 first_entry_ns;
	__u64 calls_sent;
	__u64 untracked; /* times that a task found the map `tasks` full */
	__u64 is_running;
};
