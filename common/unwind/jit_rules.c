#include "common/unwind/jit_rules.h"

#include "common/unwind/loose_cfi.h"

/* How long an answer is taken to hold, since the file may still be growing. */
#define KNOWN_CODE_NS 1000000000
#define UNKNOWN_CODE_NS 50000000

static bool has_eh_frames(const struct jit_lineage *dumps)
{
	for (size_t i = 0; i < dumps->count; i++)
		if (dumps->files[i].codes->has_eh_frames)
			return true;
	return false;
}

static bool names_a_dump(const struct jit_lineage *dumps)
{
	for (size_t i = 0; i < dumps->count; i++)
		if (dumps->files[i].object->anchor)
			return true;
	return false;
}

void jit_rule_compile(struct jit_lineage *dumps, uint64_t address, uint64_t time, struct rule_answer *answer)
{
	const struct architecture *arch;
	const struct jit_code *code;
	struct jit_match match;
	size_t generation;

	if (!names_a_dump(dumps))
		return;
	jit_lineage_catch_up(dumps, time);
	answer->until = time + UNKNOWN_CODE_NS;
	if (!has_eh_frames(dumps))
		return;
	match = jit_lineage_find(dumps, address, time, &generation);
	code = match.code;
	answer->from = match.from;
	answer->until = MIN(match.until, code ? time + KNOWN_CODE_NS : answer->until);
	answer->start = code ? code->start : address;
	answer->end = code ? code->start + code->size : address + 1;
	answer->function = code ? code->start : 0;
	if (!code || !code->eh_frame.size)
		return;
	/* Python leaves the machine out of the header. */
	arch = architecture_of_elf(dumps->files[generation].parser.elf_machine)
		       ?: architecture_of_elf(HOST_ELF_MACHINE);
	if (!arch || !loose_cfi_compile(code->eh_frame, code->start + ((code->size + UINT64_C(7)) & ~UINT64_C(7)), arch,
					address, answer)) {
		answer->start = address;
		answer->end = address + 1;
	}
}
