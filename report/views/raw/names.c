#include "report/views/raw/names.h"

#include "common/cli/text.h"

#include <elf.h>

#define BRANCH_TYPE_EXTENDED 15

static const char *const x86_registers[] = { "AX", "BX",    "CX",  "DX",  "SI",	 "DI",	"BP",  "SP",
					     "IP", "FLAGS", "CS",  "SS",  "DS",	 "ES",	"FS",  "GS",
					     "R8", "R9",    "R10", "R11", "R12", "R13", "R14", "R15" };
static const char *const arm_registers[] = { "r0", "r1", "r2",	"r3", "r4", "r5", "r6", "r7",
					     "r8", "r9", "r10", "fp", "ip", "sp", "lr", "pc" };
static const char *const arm64_last_registers[] = { "lr", "sp", "pc" };

static const char *name_at(const char *const *names, size_t count, size_t index, const char *otherwise)
{
	return index < count ? names[index] : otherwise;
}
#define NAME_AT(names, index, otherwise) name_at(names, G_N_ELEMENTS(names), index, otherwise)

void register_describe(GString *out, uint16_t machine, unsigned bit, int width)
{
	bool is_x86 = machine == EM_X86_64 || machine == EM_386;
	const char *name = "unknown";
	char numbered[16];

	if (is_x86 && bit >= 32) {
		g_snprintf(numbered, sizeof(numbered), "XMM%u", (bit - 32) / 2);
		name = numbered;
	} else if (is_x86) {
		name = NAME_AT(x86_registers, bit, name);
	} else if (machine == EM_ARM) {
		name = NAME_AT(arm_registers, bit, name);
	} else if (machine == EM_AARCH64 && bit < 30) {
		g_snprintf(numbered, sizeof(numbered), "x%u", bit);
		name = numbered;
	} else if (machine == EM_AARCH64) {
		name = NAME_AT(arm64_last_registers, bit - 30, bit == 46 ? "vg" : name);
	}
	text_padded(out, name, width);
}

const char *branch_type_name(const struct branch *branch)
{
	static const char *const types[] = { "",	 "COND", "UNCOND",  "IND",    "CALL",
					     "IND_CALL", "RET",	 "SYSCALL", "SYSRET", "COND_CALL",
					     "COND_RET", "ERET", "IRQ",	    "SERROR", "NO_TX" };
	static const char *const extended_types[] = { "FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1",
						      "ARCH_2",	    "ARCH_3",	  "ARCH_4",	"ARCH_5" };

	if (branch->type == BRANCH_TYPE_EXTENDED)
		return NAME_AT(extended_types, branch->new_type, "");
	return NAME_AT(types, branch->type, "");
}

const char *branch_speculation_name(const struct branch *branch)
{
	static const char *const names[] = { NULL, "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH", "SPEC_CORRECT_PATH" };

	return NAME_AT(names, branch->speculation, NULL);
}

static bool bit_is_set(struct words bitmap, uint64_t bit)
{
	return bit / 64 < bitmap.count && words_at(bitmap, bit / 64) >> bit % 64 & 1;
}

uint64_t bitmap_describe(GString *out, struct words bitmap)
{
	uint64_t count = 0;

	for (uint64_t bit = 0; bit < bitmap.count * UINT64_C(64); bit++) {
		if (!bit_is_set(bitmap, bit))
			continue;

		bool starts = !bit || !bit_is_set(bitmap, bit - 1);

		if (starts || !bit_is_set(bitmap, bit + 1)) {
			text_string(out, !starts ? "-" : count ? "," : "");
			text_unsigned(out, bit, 0);
		}
		count++;
	}
	return count;
}
