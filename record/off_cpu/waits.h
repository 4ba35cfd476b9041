/* What waits.bpf.c shares with the recorder. Times are on the monotonic clock, and ids are those of the first
 * namespace. */
#pragma once

#include <linux/types.h>

#define WAIT_PLACES 8
#define WAIT_NO_PLACE WAIT_PLACES

struct wait_settings {
	__u32 ip_offset, sp_offset; /* in the saved user registers */
	__u32 registers_size;
	__u64 cpu_step_ns; /* between dumps on one CPU, in the long run */
	__u64 cpu_burst;   /* dumps that one CPU may take at once */
};

/** Where a thread has waited, and when the latest dump of its stack there was let through. */
struct wait_place {
	__u64 ip, sp;
	__u64 dump_time;
	__u32 dump_cpu;
	__u32 callers; /* a hash */
};

struct wait_thread {
	__u64 since;	     /* 0 while it runs */
	__u64 unreported_ns; /* of waits without a dump of their own */
	__u64 dump_allowance;
	__u32 pid;
	__u32 place; /* of its latest wait */
	struct wait_place places[WAIT_PLACES];
};

/** A thread has waited for `ns` until `end`. */
struct wait_report {
	__u64 end, ns;
	__u32 pid, tid;
	__u32 place;
	__u32 exited;
	struct wait_place where;
};

/** The start of the user registers that the kernel has saved for a waiting thread: all that any architecture needs. */
struct wait_registers {
	__u64 tid;
	__u64 words[33];
};
