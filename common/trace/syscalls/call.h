/*
 * One system call, as the BPF program of `rec trace` sends it and as recordings store it: a struct call, and then a
 * struct capture with its bytes for each argument whose memory could be read.
 */
#pragma once

#include <linux/types.h>

#define CALLS_VERSION 1 /* leads FEATURE_SYSCALLS, before the u32 index of the event that carries the calls */

#define CALL_ARGUMENTS 6
#define CALL_NUMBERS 512 /* all numbers from the last one up share its settings */
#define CALL_STRING_MAX 4096
#define CALL_SOCKADDR_MAX 128

enum call_abi {
	ABI_NATIVE,
	ABI_COMPAT, /* a 32-bit task on a 64-bit kernel */
	ABI_COUNT
};

enum call_flags {
	CALL_NO_ENTRY = 1,   /* it began before the trace did, so it has no start or duration */
	CALL_NO_RETURN = 2,  /* it ends the task */
	CALL_UNFINISHED = 4, /* it was still running at the end, so the sample is not its task's */
};

struct call {
	__u64 start_ns; /* since the first call of the trace */
	__u64 duration_ns;
	__s64 result;
	__u64 arguments[CALL_ARGUMENTS];
	__u32 number;
	__u32 tid; /* only with CALL_UNFINISHED */
	char comm[16];
	__u8 abi;
	__u8 flags;
	__u8 capture_count;
	__u8 reserved[5];
};

struct capture {
	__u8 argument;
	__u8 reserved;
	__u16 size;
} __attribute__((packed));

/** What to read at the address in an argument, when the call returns. */
enum capture_rule {
	CAPTURE_NOTHING,
	CAPTURE_STRING,
	CAPTURE_OUT_STRING,   /* only after a success */
	CAPTURE_SOCKADDR,     /* the next argument is its size */
	CAPTURE_OUT_SOCKADDR, /* only after a success; the next argument points to its size */
	CAPTURE_OUT_TWO_INTS,
	CAPTURE_TWO_LONGS,
};
