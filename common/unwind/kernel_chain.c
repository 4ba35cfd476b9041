#include "common/unwind/kernel_chain.h"

#include "common/unwind/rule_walk.h"
#include "common/unwind/unwinder.h"

size_t chain_kernel_length(struct words chain)
{
	for (size_t i = 0; i < chain.count; i++) {
		uint64_t entry = words_at(chain, i);

		if (entry == (uint64_t)PERF_CONTEXT_USER || entry == CONTEXT_USER_DEFERRED)
			return i;
	}
	return chain.count;
}

struct words frame_pointer_chain_trim(struct words chain, struct address_space *space)
{
	/* The marker and the sampled address stay. */
	for (size_t i = chain_kernel_length(chain) + 2; i < chain.count; i++)
		if (!find_code(space, words_at(chain, i) - 1))
			chain.count = i;
	return chain;
}

/* Retrace the kernel's steps in the dump, to find which entry it read from the last frame's record. */
static size_t find_entry_of_last_frame(const struct walk *walk, struct words chain)
{
	size_t sampled = chain_kernel_length(chain) + 1;
	uint64_t fp = walk->sampled.registers[walk->arch->fp];

	if (!walk->last_fp || sampled >= chain.count || words_at(chain, sampled) != walk->sampled.ip)
		return chain.count;
	for (size_t i = sampled + 1; i < chain.count; i++) {
		uint64_t return_address;

		if (fp == walk->last_fp)
			return i;
		/* A uretprobe or a signature changes the word, but then the entry is no better than the dump. */
		if (!stack_dump_read(&walk->dump, fp + walk->arch->word_size, &return_address) ||
		    (uint32_t)return_address != (uint32_t)words_at(chain, i) || !stack_dump_read(&walk->dump, fp, &fp))
			break;
	}
	return chain.count;
}

enum cut_cause walk_on_by_chain(struct walk *walk, struct rule_cache *cache, struct words chain, enum cut_cause cause)
{
	size_t next = find_entry_of_last_frame(walk, chain);

	if (next == chain.count)
		return cause;
	for (;; next++) {
		const struct walked_frame *last = &walk->frames[walk->count - 1];
		const struct rule_slot *slot = walk_last_rule(walk, cache);

		if (!find_code(walk->space, last->ip - !last->exact))
			return cause;
		if (!slot)
			return CUT_OVERLOAD;
		if (slot->rule->kind == RULE_ROOT)
			return CUT_NONE;
		/* Past a function without a record, the chain skips a caller at best. */
		if (slot->rule->kind == RULE_STEP && !(slot->rule->flags & (RULE_FRAME_RECORD | RULE_IN_CHAIN)) &&
		    (last->exact || !(slot->rule->flags & RULE_IF_EXACT)))
			return cause;
		if (next == chain.count || !find_code(walk->space, words_at(chain, next) - 1))
			return cause;
		if (!walk_append(walk, words_at(chain, next), 0, false))
			return CUT_TOO_DEEP;
		cause = CUT_DUMP_ENDED;
	}
}
