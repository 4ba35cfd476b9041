/*
 * Registers and a stack dump -> a call chain in the form of format/chain.h.
 *
 * It parses no binary: rules come from a provider, once for each place in the code, and are cached.
 */
#pragma once

#include "common/machine/machine.h"
#include "common/unwind/rule.h"
#include "format/chain.h"
#include "format/sample.h"

struct stepper;

struct unwinder_opts {
	uint16_t elf_machine; /* the recording's */
	rule_provider *provide;
	void *provider;		 /* its context */
	struct stepper *stepper; /* NULL, or what steps in place of the rules: see common/unwind/libunwind.h */
	bool join_stacks;	 /* complete cut stacks from the thread's other ones; give it samples in time order */
	/* Optional: the kernel stopped a dump at a page that is not in memory, and the walk needed what lay beyond. */
	void (*met_hole)(void *context, uint32_t tid, uint64_t start, uint64_t size);
	void *hole_context;
};

/** For one thread at a time. */
struct unwinder;

struct unwinder *unwinder_create(const struct unwinder_opts *opts);
void unwinder_destroy(struct unwinder *unwinder);
DEFINE_OWNED(unwinder)

static inline bool sample_can_unwind(const struct sample *sample)
{
	return sample->user_regs.values.count && sample->event->attr.sample_type & PERF_SAMPLE_STACK_USER;
}

/**
 * The whole chain of @sample, whose @thread is as the machine had it then: the kernel's frames, then the user's, then
 * the cause if they are cut. It is valid until the next call. A sample that cannot be unwound keeps its own chain.
 */
struct words unwinder_unwind(struct unwinder *unwinder, const struct sample *sample, const struct thread *thread);

/** Like unwinder_unwind(), but asks for no rule: the trimmed frame-pointer chain, cut for overload. */
struct words unwinder_skip(struct unwinder *unwinder, const struct sample *sample, const struct thread *thread);

/** Drop the cached rules, which go by the ids of objects. */
void unwinder_forget_rules(struct unwinder *unwinder);

/** The last frame of a stack whose dump ended, by which a later stack may complete it. All zero if there is none. */
struct loose_end {
	uint64_t tid, process_since, function, sp;
};

/** That of the last chain, once. Without `join_stacks` there is none. */
struct loose_end unwinder_take_loose_end(struct unwinder *unwinder);

/** Lengthen @chain, as unwinder_unwind() would now, and move its @end. False if there is nothing new. */
bool unwinder_rejoin(struct unwinder *unwinder, struct words *chain, struct loose_end *end);

/** For an unwinder with `join_stacks`: see common/unwind/rehearsal.h. */
void unwinder_set_rehearsing(struct unwinder *unwinder, bool rehearsing);

/** Why a @chain that the unwinder returned is cut. */
static inline enum cut_cause unwound_cut_cause(struct words chain)
{
	uint64_t cause = chain.count ? words_at(chain, chain.count - 1) - CHAIN_CUT_BASE : CUT_NONE;

	return cause < CUT_CAUSE_COUNT ? cause : CUT_NONE;
}

/** The kernel's @chain without the first user return address outside the executable memory of @space, and all after. */
struct words frame_pointer_chain_trim(struct words chain, struct address_space *space);
