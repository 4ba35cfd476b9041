#include "common/unwind/rule_walk.h"

#include "common/unwind/expression.h"
#include "format/prefetch.h"

#include <elf.h>

/* A frame pointer further past the dump than this is taken for data. */
#define FRAME_SIZE_MAX (8 << 20)
#define PREFETCHED_SIZE 2048

static const struct unwind_rule unmapped_rule = { .kind = RULE_BINARY_MISSING };
static const struct rule_slot unmapped = { .base = NO_REGISTER, .rule = &unmapped_rule };

enum step {
	STEPPED,
	STEP_AT_ROOT,
	STEP_OUTSIDE_DUMP,
	STEP_LACKS_REGISTER,
	STEP_LOST
};

static enum recovered recover(const struct walk *walk, const struct frame_state *state, const struct unwind_rule *rule,
			      const struct recovery *how, uint64_t frame_address, uint64_t *value)
{
	enum recovered result = RECOVERED;

	switch (how->kind) {
	case RECOVER_AT_FRAME:
	case RECOVER_FRAME:
		*value = frame_address + how->offset;
		break;
	case RECOVER_AT_REGISTER:
	case RECOVER_REGISTER:
		if (!frame_knows(state, how->base))
			return RECOVERY_LACKS_REGISTER;
		*value = state->registers[how->base] + how->offset;
		break;
	case RECOVER_AT_EXPRESSION:
	case RECOVER_EXPRESSION:
		result = expression_evaluate(rule->code + how->offset, how->size, state, &walk->dump, frame_address,
					     value);
		break;
	default:
		return RECOVERY_IMPOSSIBLE;
	}
	if (result != RECOVERED ||
	    (how->kind != RECOVER_AT_FRAME && how->kind != RECOVER_AT_REGISTER && how->kind != RECOVER_AT_EXPRESSION))
		return result;
	return stack_dump_read(&walk->dump, *value, value) ? RECOVERED : RECOVERY_OUTSIDE_DUMP;
}

static enum step failed_step(enum recovered result)
{
	if (result == RECOVERY_OUTSIDE_DUMP)
		return STEP_OUTSIDE_DUMP;
	return result == RECOVERY_LACKS_REGISTER ? STEP_LACKS_REGISTER : STEP_LOST;
}

static enum recovered find_frame_address(const struct walk *walk, const struct frame_state *state,
					 const struct unwind_rule *rule, uint64_t *frame_address)
{
	unsigned fp = walk->arch->fp;
	const struct recovery *record;

	if (!state->sp_estimated || rule->frame_address.base != walk->arch->sp)
		return recover(walk, state, rule, &rule->frame_address, 0, frame_address);
	record = rule_find_saved(rule, fp);
	if (!(rule->flags & RULE_FRAME_RECORD) || !record || !frame_knows(state, fp))
		return RECOVERY_IMPOSSIBLE;
	*frame_address = state->registers[fp] - record->offset;
	return RECOVERED;
}

static void restore_registers(const struct walk *walk, const struct frame_state *state, const struct unwind_rule *rule,
			      uint64_t frame_address, struct frame_state *caller)
{
	for (const struct recovery *how = rule->saved; how < rule->saved + rule->saved_count; how++) {
		uint64_t value = 0;
		enum recovered result = recover(walk, state, rule, how, frame_address, &value);

		/* Tables go on naming the slot of a register that an epilogue has popped. */
		if (result == RECOVERY_OUTSIDE_DUMP && value < walk->dump.start)
			continue;
		if (result == RECOVERED)
			frame_set(caller, how->target, value);
		else
			frame_forget(caller, how->target);
	}
}

static enum step step_by_rule(const struct walk *walk, struct frame_state *state, const struct unwind_rule *rule)
{
	const struct architecture *arch = walk->arch;
	struct frame_state caller = *state;
	uint64_t frame_address = 0;
	enum recovered result = find_frame_address(walk, state, rule, &frame_address);

	if (result == RECOVERED)
		result = recover(walk, state, rule, &rule->return_address, frame_address, &caller.ip);
	if (result != RECOVERED)
		return failed_step(result);
	caller.exact = rule->flags & RULE_SIGNAL_FRAME;
	caller.sp_estimated = false;
	if (!caller.ip && !caller.exact)
		return STEP_AT_ROOT;
	if (arch->link != NO_REGISTER)
		frame_forget(&caller, arch->link);
	frame_set(&caller, arch->sp, frame_address);
	restore_registers(walk, state, rule, frame_address, &caller);
	/* Only a frame that was interrupted can be empty, and only a signal can lead down to another stack. */
	if (!caller.exact && caller.registers[arch->sp] < state->registers[arch->sp] + !state->exact)
		return STEP_LOST;
	*state = caller;
	return STEPPED;
}

/* Follows the stack and frame pointers alone. False, with nothing changed, if the whole rule is needed. */
static inline bool step_quickly(const struct walk *walk, struct frame_state *state, const struct rule_slot *slot)
{
	unsigned sp = walk->arch->sp, fp = walk->arch->fp;
	uint64_t frame_address, ip, saved_fp;

	if (!frame_knows(state, slot->base) || state->sp_estimated)
		return false;
	frame_address = state->registers[slot->base] + slot->frame_offset;
	if (frame_address <= state->registers[sp] ||
	    !stack_dump_read(&walk->dump, frame_address + slot->return_offset, &ip) || !ip)
		return false;
	if (slot->fp_offset) {
		if (!stack_dump_read(&walk->dump, frame_address + slot->fp_offset, &saved_fp))
			return false;
		frame_set(state, fp, saved_fp);
	}
	state->known &= UINT32_C(1) << fp;
	frame_set(state, sp, frame_address);
	state->ip = ip;
	state->exact = false;
	return true;
}

static enum step step_by_frame_pointer(const struct walk *walk, struct frame_state *state, bool switches_stack)
{
	const struct architecture *arch = walk->arch;
	uint64_t fp = state->registers[arch->fp], sp = state->registers[arch->sp], saved_fp, ip;

	if (!frame_knows(state, arch->fp))
		return STEP_LOST;
	if (switches_stack && !fp)
		return STEP_AT_ROOT;
	if (fp % arch->word_size || (fp < sp && !switches_stack))
		return STEP_LOST;
	if (!stack_dump_read(&walk->dump, fp, &saved_fp) || !stack_dump_read(&walk->dump, fp + arch->word_size, &ip))
		return switches_stack || (walk->dump_full && fp - sp < FRAME_SIZE_MAX) ? STEP_OUTSIDE_DUMP : STEP_LOST;
	if (fp < sp)
		return STEP_OUTSIDE_DUMP;
	*state = (struct frame_state){ .ip = ip, .sp_estimated = arch->link != NO_REGISTER };
	frame_set(state, arch->fp, saved_fp);
	frame_set(state, arch->sp, fp + 2 * arch->word_size);
	return STEPPED;
}

/*
 * AArch64's vdso has no tables for the return from a signal, and may not be at hand. The frame shows itself: the
 * kernel points the frame pointer at a copy of two of the registers that it has saved.
 */
static bool step_out_of_aarch64_signal(const struct walk *walk, struct frame_state *state)
{
	const struct architecture *arch = walk->arch;
	uint64_t record = state->registers[arch->fp], fp, link;
	struct unwind_rule rule;
	struct frame_state interrupted;

	if (arch->elf_machine != EM_AARCH64 || state->exact || record - state->registers[arch->sp] < 4096 ||
	    !stack_dump_read(&walk->dump, record, &fp) || !stack_dump_read(&walk->dump, record + 8, &link))
		return false;
	rule = rule_for_signal_return(arch);
	interrupted = *state;
	if (step_by_rule(walk, &interrupted, &rule) != STEPPED || !link || interrupted.registers[arch->fp] != fp ||
	    interrupted.registers[arch->link] != link)
		return false;
	*state = interrupted;
	return true;
}

static bool returns_into_python(const struct walk *walk, struct frame_state *state, int32_t frame_size)
{
	struct unwind_rule rule = rule_for_fixed_frame(walk->arch, frame_size);
	struct frame_state caller = *state;
	const struct mapping *mapping;

	if (step_by_rule(walk, &caller, &rule) != STEPPED || !(mapping = find_code(walk->space, caller.ip - 1)) ||
	    mapping->object->kind != OBJECT_FILE || !strstr(mapping->object->name, "python"))
		return false;
	*state = caller;
	return true;
}

/*
 * Python calls each function through a trampoline of its own, aligned to 16 bytes, whose call ends at byte 6, or at 10
 * after a branch mark. On x86-64 it keeps no frame pointer, and its unwind records stay in a buffer until Python exits.
 */
static bool step_out_of_python_trampoline(const struct walk *walk, struct frame_state *state)
{
	const struct mapping *mapping = find_code(walk->space, state->ip);
	unsigned offset = state->ip % 16;

	if (walk->arch->elf_machine != EM_X86_64 || !mapping || mapping->object->kind != OBJECT_JIT)
		return false;
	if (!state->exact)
		return (offset == 6 || offset == 10) && returns_into_python(walk, state, 16);
	if (offset == 0 || offset == 14)
		return returns_into_python(walk, state, 8);
	/* Bytes 4 and 10 are inside the frame in one form and outside it in the other. */
	return returns_into_python(walk, state, 16) || returns_into_python(walk, state, 8);
}

static enum step step_slowly(const struct walk *walk, struct frame_state *state, const struct unwind_rule *rule)
{
	bool applies = rule->kind == RULE_STEP && (state->exact || !(rule->flags & RULE_IF_EXACT));

	if (rule->kind == RULE_ROOT)
		return STEP_AT_ROOT;
	if ((!applies || rule->flags & RULE_SIGNAL_FRAME) && step_out_of_aarch64_signal(walk, state))
		return STEPPED;
	if (applies)
		return step_by_rule(walk, state, rule);
	if (step_out_of_python_trampoline(walk, state))
		return STEPPED;
	return step_by_frame_pointer(walk, state, rule->flags & RULE_SWITCHES_STACK);
}

/* A signature fills the bits above the address, and the recording does not say how many those are. */
static const struct mapping *find_signed_code(const struct walk *walk, struct frame_state *state)
{
	static const uint8_t address_bits[] = { 52, 48, 47, 42, 39, 36 };

	if (walk->arch->elf_machine != EM_AARCH64)
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(address_bits); i++) {
		uint64_t ip = state->ip & ((UINT64_C(1) << address_bits[i]) - 1);
		/* An emulator puts the return from a signal at the very start of a page. */
		const struct mapping *mapping =
			find_code(walk->space, ip - !state->exact) ?: find_code(walk->space, ip);

		if (mapping) {
			state->ip = ip;
			return mapping;
		}
	}
	return NULL;
}

static enum cut_cause cause_of(enum step step, enum rule_kind kind)
{
	if (step == STEP_AT_ROOT)
		return CUT_NONE;
	if (kind == RULE_BINARY_MISSING)
		return CUT_BINARY_MISSING;
	return step == STEP_OUTSIDE_DUMP ? CUT_DUMP_ENDED : CUT_NO_UNWIND_DATA;
}

/* Appends to the first @kept frames. */
static enum cut_cause walk_frames(struct walk *walk, struct rule_cache *cache, struct frame_state state, size_t kept,
				  bool quickly, enum step *last_step)
{
	const struct architecture *arch = walk->arch;
	const struct mapping *mapping = find_code(walk->space, state.ip - !state.exact);

	for (walk->count = kept; walk_append(walk, state.ip, state.registers[arch->sp], state.exact);) {
		const struct rule_slot *slot = &unmapped;
		uint64_t lookup_addr;

		walk->last_fp = frame_knows(&state, arch->fp) ? state.registers[arch->fp] : 0;
		if (G_LIKELY(mapping))
			slot = rule_cache_find(cache, arch, mapping_locate(mapping, state.ip - !state.exact),
					       walk->time);
		if (G_UNLIKELY(!slot))
			return CUT_OVERLOAD;
		walk->frames[walk->count - 1].function = state.ip - !state.exact - slot->into_function;
		if (!quickly || !step_quickly(walk, &state, slot)) {
			*last_step = step_slowly(walk, &state, slot->rule);
			if (*last_step != STEPPED)
				return cause_of(*last_step, slot->rule->kind);
		}
		lookup_addr = state.ip - !state.exact;
		if (mapping && lookup_addr - mapping->start < mapping->end - mapping->start)
			continue;
		mapping = find_code(walk->space, lookup_addr);
		if (G_UNLIKELY(!mapping) && !(mapping = find_signed_code(walk, &state)))
			return cause_of(STEP_LOST, slot->rule->kind);
	}
	return CUT_TOO_DEEP;
}

static enum cut_cause walk_from(struct walk *walk, struct rule_cache *cache, const struct frame_state *state,
				size_t kept)
{
	enum step last_step = STEPPED;
	enum cut_cause cause = walk_frames(walk, cache, *state, kept, true, &last_step);

	/* Few frames need another register than the two pointers, so the rest are restored only once one has. */
	return last_step == STEP_LACKS_REGISTER ? walk_frames(walk, cache, *state, kept, false, &last_step) : cause;
}

const struct rule_slot *walk_last_rule(const struct walk *walk, struct rule_cache *cache)
{
	const struct walked_frame *last = &walk->frames[walk->count - 1];
	const struct mapping *mapping = find_code(walk->space, last->ip - !last->exact);

	return mapping ? rule_cache_find(cache, walk->arch, mapping_locate(mapping, last->ip - !last->exact),
					 walk->time)
		       : &unmapped;
}

static bool last_frame_has(const struct walk *walk, struct rule_cache *cache, enum rule_kind kind)
{
	const struct rule_slot *slot = walk_last_rule(walk, cache);

	return slot && slot->rule->kind == kind;
}

/*
 * Hand-written assembly, such as GMP's, often has neither tables nor a frame. Its return address is then on top of
 * the stack, which is believed only if it leads all the way to the root.
 */
static bool walk_out_of_frameless_leaf(struct walk *walk, struct rule_cache *cache)
{
	const struct unwind_rule rule = rule_for_fixed_frame(walk->arch, walk->arch->word_size);
	const struct mapping *mapping = find_code(walk->space, walk->sampled.ip);
	struct frame_state caller = walk->sampled;
	struct walk longer = *walk;

	if (walk->count != 1 || walk->arch->link != NO_REGISTER || !mapping || mapping->object->kind != OBJECT_FILE ||
	    !last_frame_has(walk, cache, RULE_NO_DATA) || step_by_rule(walk, &caller, &rule) != STEPPED ||
	    !find_code(walk->space, caller.ip - 1) || walk_from(&longer, cache, &caller, 1) != CUT_NONE ||
	    !last_frame_has(&longer, cache, RULE_ROOT))
		return false;
	*walk = longer;
	return true;
}

enum cut_cause walk_by_rules(struct walk *walk, struct rule_cache *cache)
{
	/* Each frame's place depends on the one before, so the walk would wait for one cache line after another. */
	for (size_t offset = 0; offset < MIN(walk->dump.size, PREFETCHED_SIZE); offset += CACHE_LINE_SIZE)
		prefetch(walk->dump.bytes + offset);

	enum cut_cause cause = walk_from(walk, cache, &walk->sampled, 0);

	return cause == CUT_NO_UNWIND_DATA && walk_out_of_frameless_leaf(walk, cache) ? CUT_NONE : cause;
}
