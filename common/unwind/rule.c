#include "common/unwind/rule.h"

#include <elf.h>

static bool recovery_is_valid(const struct recovery *recovery, const struct unwind_rule *rule)
{
	if (recovery->kind >= RECOVER_KIND_COUNT || recovery->target >= RULE_REGISTERS ||
	    recovery->base >= RULE_REGISTERS)
		return false;
	if (recovery->kind != RECOVER_AT_EXPRESSION && recovery->kind != RECOVER_EXPRESSION)
		return true;
	return recovery->offset >= 0 && recovery->offset <= rule->code_size - recovery->size;
}

bool unwind_rule_is_valid(const struct unwind_rule *rule)
{
	if (rule->kind >= RULE_KIND_COUNT || rule->saved_count > RULE_REGISTERS || rule->code_size > RULE_CODE_MAX)
		return false;
	for (unsigned i = 0; i < rule->saved_count; i++)
		if (!recovery_is_valid(&rule->saved[i], rule))
			return false;
	return recovery_is_valid(&rule->frame_address, rule) && recovery_is_valid(&rule->return_address, rule);
}

const struct recovery *rule_find_saved(const struct unwind_rule *rule, unsigned target)
{
	for (unsigned i = 0; i < rule->saved_count; i++)
		if (rule->saved[i].target == target)
			return &rule->saved[i];
	return NULL;
}

struct unwind_rule rule_for_fixed_frame(const struct architecture *arch, int32_t size)
{
	struct unwind_rule rule = {
		.kind = RULE_STEP,
		.frame_address = { RECOVER_REGISTER, .base = arch->sp, .offset = size },
		.return_address = { RECOVER_AT_FRAME, .offset = -arch->word_size },
	};

	if (arch->link != NO_REGISTER)
		rule.return_address = (struct recovery){ RECOVER_REGISTER, .base = arch->link };
	return rule;
}

/* The offsets are those of the registers in the kernel's struct rt_sigframe. */
struct unwind_rule rule_for_signal_return(const struct architecture *arch)
{
	static const uint8_t x86_64_slots[] = { 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16 };
	bool x86 = arch->elf_machine == EM_X86_64;
	struct unwind_rule rule = { .kind = RULE_STEP, .flags = RULE_SIGNAL_FRAME };
	unsigned ip = x86 ? 16 : 32;

	for (unsigned i = 0; i <= ip; i++) {
		struct recovery slot = { RECOVER_AT_REGISTER, .base = arch->sp,
					 .offset = x86 ? 40 + 8 * x86_64_slots[i] : 312 + 8 * (int)i };

		if (i == ip) {
			rule.return_address = slot;
		} else if (i == arch->sp) {
			rule.frame_address = slot;
		} else {
			slot.target = i;
			rule_save(&rule, slot);
		}
	}
	return rule;
}
