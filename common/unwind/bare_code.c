#include "common/unwind/bare_code.h"

#include "common/symbols/plt_symbols.h"

#include <dwarf.h>

#define CODE_IS(binary, vaddr, text) code_is(binary, vaddr, text, sizeof(text) - 1)
#define PLT_ENTRY_SIZE 16

static bool code_is(const struct binary *binary, uint64_t vaddr, const char *bytes, size_t size)
{
	struct span code = binary_bytes_at(binary, vaddr);

	return code.size >= size && memcmp(code.bytes, bytes, size) == 0;
}

static bool is_branch_target_mark(const struct binary *binary, uint64_t vaddr)
{
	return CODE_IS(binary, vaddr, "\xf3\x0f\x1e\xfa") || CODE_IS(binary, vaddr, "\xf3\x0f\x1e\xfb");
}

bool bare_code_is_signal_return(const struct binary *binary, uint64_t vaddr)
{
	/* mov $__NR_rt_sigreturn, %rax; syscall */
	return binary->machine == EM_X86_64 && CODE_IS(binary, vaddr + 1, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05");
}

/* What the first function of a context from glibc's makecontext() returns to: mov %rbx, %rsp; mov (%rsp), %rdi */
static bool is_context_return(const struct binary *binary, uint64_t vaddr)
{
	vaddr += is_branch_target_mark(binary, vaddr + 1) ? 5 : 1;
	return binary->machine == EM_X86_64 && CODE_IS(binary, vaddr, "\x48\x89\xdc\x48\x8b\x3c\x24");
}

static const struct section *find_plt(const struct binary *binary, uint64_t vaddr)
{
	for (size_t i = 0; i < binary->section_count; i++) {
		const struct section *section = &binary->sections[i];

		if (vaddr - section->header.sh_addr < section->header.sh_size && section_is_plt(section))
			return section;
	}
	return NULL;
}

/* The words that an x86 stub has pushed by @vaddr. Stubs are made of a few instructions, so their first bytes do. */
static unsigned count_plt_pushes(const struct binary *binary, const struct section *plt, uint64_t vaddr)
{
	uint64_t at = vaddr - (vaddr - plt->header.sh_addr) % PLT_ENTRY_SIZE;
	unsigned pushes = 0;

	while (at < vaddr) {
		if (is_branch_target_mark(binary, at)) {
			at += 4;
		} else if (CODE_IS(binary, at, "\x68")) { /* push the relocation's index */
			at += 5;
			pushes++;
		} else if (CODE_IS(binary, at, "\x41\x53")) { /* likewise, from %r11 */
			at += 2;
			pushes++;
		} else if (CODE_IS(binary, at, "\xff\x35") || CODE_IS(binary, at, "\xff\xb3")) { /* push the link map */
			at += 6;
			pushes = 2;
		} else if (CODE_IS(binary, at, "\xff\x25") || CODE_IS(binary, at, "\xff\xa3")) { /* jmp *slot */
			at += 6;
		} else {
			break;
		}
	}
	/* The stub that the lazy entries jump to starts with their index on the stack. */
	if (!pushes && (CODE_IS(binary, vaddr, "\xff\x35") || CODE_IS(binary, vaddr, "\xff\xb3")))
		return 1;
	return pushes;
}

/* glibc's tables stop before the system call of clone(), since the child, which gets 0, has no caller. */
static bool rule_after_clone(const struct binary *binary, const struct architecture *arch, uint64_t vaddr,
			     struct unwind_rule *rule)
{
	const struct operation code[] = {
		{ DW_OP_bregx, .base = 0 },	   { DW_OP_pick },
		{ DW_OP_bra, .operand = 4 },	   { DW_OP_skip, .operand = 6 },
		{ DW_OP_bregx, .base = arch->sp }, { DW_OP_deref },
	};

	/* syscall; test %rax, %rax; jl error; jz child; ret */
	if (!CODE_IS(binary, vaddr - 2, "\x0f\x05\x48\x85\xc0\x7c") || !CODE_IS(binary, vaddr + 5, "\x74\x01\xc3"))
		return false;
	*rule = rule_for_fixed_frame(arch, arch->word_size);
	rule->return_address = (struct recovery){ RECOVER_EXPRESSION, .size = G_N_ELEMENTS(code) };
	rule->code_size = G_N_ELEMENTS(code);
	memcpy(rule->code, code, sizeof(code));
	return true;
}

/* Page faults put many samples in .init, the first code of a library to run. It is one function, pasted together. */
static bool rule_in_pasted_section(const struct binary *binary, const struct architecture *arch, const char *name,
				   uint64_t vaddr, struct unwind_rule *rule)
{
	const struct section *section = binary_section(binary, name);
	uint64_t first;

	if (!section || vaddr - section->header.sh_addr >= section->header.sh_size)
		return false;
	first = section->header.sh_addr + (is_branch_target_mark(binary, section->header.sh_addr) ? 4 : 0);
	if (!CODE_IS(binary, first, "\x48\x83\xec\x08")) /* sub $8, %rsp */
		return false;
	*rule = rule_for_fixed_frame(
		arch, vaddr <= first || vaddr == section->header.sh_addr + section->header.sh_size - 1 ? 8 : 16);
	return true;
}

static bool starts_function(const struct binary *binary, uint64_t vaddr)
{
	return vaddr % 16 <= 4 && is_branch_target_mark(binary, vaddr - vaddr % 16);
}

/* The few instructions of a function with a frame pointer at which that is still, or again, its caller's. */
static bool rule_at_x86_edge(const struct binary *binary, const struct architecture *arch, uint64_t vaddr,
			     struct unwind_rule *rule)
{
	if (CODE_IS(binary, vaddr, "\xc3") || CODE_IS(binary, vaddr, "\x55") || starts_function(binary, vaddr))
		*rule = rule_for_fixed_frame(arch, arch->word_size);
	else if (CODE_IS(binary, vaddr - 1, "\x55\x48\x89\xe5") || CODE_IS(binary, vaddr - 1, "\x55\x89\xe5"))
		*rule = rule_for_fixed_frame(arch, 2 * arch->word_size);
	else
		return rule_after_clone(binary, arch, vaddr, rule);
	return true;
}

bool bare_code_rule(const struct binary *binary, const struct architecture *arch, uint64_t vaddr,
		    struct unwind_rule *rule)
{
	const struct section *plt = find_plt(binary, vaddr);

	if (bare_code_is_signal_return(binary, vaddr)) {
		*rule = rule_for_signal_return(arch);
		return true;
	}
	if (rule_in_pasted_section(binary, arch, ".init", vaddr, rule) ||
	    rule_in_pasted_section(binary, arch, ".fini", vaddr, rule))
		return true;
	if (is_context_return(binary, vaddr)) {
		rule->kind = RULE_ROOT;
		return true;
	}
	if (arch->link != NO_REGISTER) {
		if (!plt && !CODE_IS(binary, vaddr, "\xc0\x03\x5f\xd6")) /* ret */
			return false;
		*rule = rule_for_fixed_frame(arch, 0);
	} else if (plt) {
		*rule = rule_for_fixed_frame(arch, (1 + count_plt_pushes(binary, plt, vaddr)) * arch->word_size);
	} else if (!rule_at_x86_edge(binary, arch, vaddr, rule)) {
		return false;
	}
	rule->flags = RULE_IF_EXACT;
	return true;
}
