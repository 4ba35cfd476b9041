#include "common/unwind/go_rules.h"

/* The scheduler's stack starts at the last two: whichever goroutine called them is no longer running. */
static const char *const roots[] = { "runtime.goexit", "runtime.mstart",    "runtime.rt0_go",
				     "runtime.mcall",  "runtime.morestack", NULL };

/* For releases that do not flag them. */
static const char *const stack_switchers[] = { "runtime.systemstack", "runtime.asmcgocall",  "runtime.nanotime1",
					       "runtime.walltime1",   "runtime.cgocallback", NULL };

/* A signal handler makes it look as though the interrupted instruction had called these. */
static const char *const injected[] = { "runtime.asyncPreempt", "runtime.sigpanic", "runtime.sigpanic0", NULL };

/* The return address is at the bottom of the frame, and the record of the frame pointer ends with it. */
static struct unwind_rule aarch64_rule(const struct architecture *arch, int32_t frame_size)
{
	struct unwind_rule rule = rule_for_fixed_frame(arch, frame_size);

	if (frame_size) {
		rule.flags = RULE_FRAME_RECORD;
		rule.return_address = (struct recovery){ RECOVER_AT_FRAME, .offset = -frame_size };
		rule_save(&rule, (struct recovery){ RECOVER_AT_FRAME, arch->fp, .offset = -frame_size - 8 });
	}
	return rule;
}

static struct unwind_rule x86_rule(const struct architecture *arch, int32_t frame_size)
{
	struct unwind_rule rule = rule_for_fixed_frame(arch, frame_size + arch->word_size);

	if (frame_size && arch->elf_machine == EM_X86_64) {
		rule.flags = RULE_FRAME_RECORD;
		rule_save(&rule, (struct recovery){ RECOVER_AT_FRAME, arch->fp, .offset = -16 });
	} else if (arch->elf_machine == EM_X86_64) {
		rule.flags = RULE_IN_CHAIN;
	}
	return rule;
}

bool go_rule_compile(const struct go_table *table, const struct architecture *arch, uint64_t vaddr,
		     struct rule_answer *answer)
{
	struct go_function function;
	struct go_value size;

	if (!go_table_find(table, vaddr, &function))
		return false;
	size = go_table_value(table, &function, function.frame_sizes, vaddr);
	if (size.value < 0 || size.value > INT32_MAX / 2)
		return false;
	answer->function = function.entry;
	answer->start = size.start;
	answer->end = size.end;
	if (g_strv_contains(roots, function.name)) {
		answer->rule.kind = RULE_ROOT;
	} else if (function.flags & GO_WRITES_SP || g_strv_contains(stack_switchers, function.name)) {
		answer->rule.flags = RULE_SWITCHES_STACK;
	} else {
		answer->rule = arch->link == NO_REGISTER ? x86_rule(arch, size.value) : aarch64_rule(arch, size.value);
		if (g_strv_contains(injected, function.name))
			answer->rule.flags |= RULE_SIGNAL_FRAME;
	}
	return true;
}
