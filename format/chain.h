/*
 * Call chains: addresses, leaf first, between markers that say whose they are.
 *
 * The address after a marker is exact; every other one is a return address. We add two things that perf tolerates:
 * PERF_CONTEXT_USER is repeated before the frame under a signal, and a chain that was unwound and did not reach its
 * root ends with a non-canonical address that gives the cause.
 */
#pragma once

#include "format/abi.h"
#include "format/cursor.h"

/** These numbers are stored in recordings. */
enum cut_cause {
	CUT_NONE,
	CUT_DUMP_ENDED,
	CUT_NO_UNWIND_DATA,
	CUT_BINARY_MISSING,
	CUT_OVERLOAD, /* the recorder could not keep up, and kept the frame-pointer chain */
	CUT_TOO_DEEP,
	CUT_CAUSE_COUNT,
};

#define CHAIN_CUT_BASE UINT64_C(0x8c07000000000000)
/** The most entries, markers included, that an unwinder makes. It leaves room in a record for the other fields. */
#define CHAIN_MAX_UNWOUND 7000

static inline uint64_t chain_cut_entry(enum cut_cause cause)
{
	return CHAIN_CUT_BASE + cause;
}

struct chain_frame {
	uint64_t runtime_addr;
	enum cpu_mode mode;
	bool is_return;
};

struct chain_walk {
	struct words chain;
	uint32_t next;
	enum cpu_mode mode;
	bool exact;
	enum cut_cause cut; /* known once chain_next() has returned false */
};

static inline struct chain_walk chain_walk(struct words chain)
{
	return (struct chain_walk){ .chain = chain, .mode = MODE_USER, .exact = true };
}

static inline enum cpu_mode chain_marker_mode(uint64_t marker)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return MODE_KERNEL;
	case PERF_CONTEXT_USER:
		return MODE_USER;
	case PERF_CONTEXT_HV:
		return MODE_HYPERVISOR;
	case PERF_CONTEXT_GUEST_KERNEL:
		return MODE_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST_USER:
		return MODE_GUEST_USER;
	default:
		return MODE_UNKNOWN;
	}
}

static inline bool chain_next(struct chain_walk *walk, struct chain_frame *frame)
{
	while (walk->next < walk->chain.count) {
		uint64_t entry = words_at(walk->chain, walk->next++);

		if (entry == CONTEXT_USER_DEFERRED) {
			walk->next++; /* a cookie, not an address */
		} else if (entry >= (uint64_t)PERF_CONTEXT_MAX) {
			/* A frame-pointer walk can pick up a small negative number, which marks nothing. */
			if (chain_marker_mode(entry) == MODE_UNKNOWN && entry != (uint64_t)PERF_CONTEXT_GUEST)
				break;
			walk->mode = chain_marker_mode(entry);
			walk->exact = true;
		} else if (entry - CHAIN_CUT_BASE < CUT_CAUSE_COUNT) {
			walk->cut = entry - CHAIN_CUT_BASE;
			break;
		} else {
			*frame = (struct chain_frame){ entry, walk->mode, !walk->exact };
			walk->exact = false;
			return true;
		}
	}
	return false;
}

/** Where to look a frame up: a return address may lie past the end of the function that made the call. */
static inline uint64_t chain_lookup_addr(const struct chain_frame *frame)
{
	return frame->runtime_addr - (frame->is_return && frame->runtime_addr);
}
