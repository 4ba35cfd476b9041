#include "common/unwind/architecture.h"

#include "format/abi.h"

#include <glib.h>

static const uint8_t x86_64_numbers[] = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 };
static const uint8_t i386_numbers[] = { 0, 2, 3, 1, 7, 6, 4, 5, 8 };
static const uint8_t aarch64_numbers[] = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
					   16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 };

static const struct architecture architectures[] = {
	{ EM_X86_64, 8, .sp = 7, .fp = 6, .link = NO_REGISTER, sizeof(x86_64_numbers), .perf_ip = 8, x86_64_numbers },
	{ EM_386, 4, .sp = 4, .fp = 5, .link = NO_REGISTER, sizeof(i386_numbers), .perf_ip = 8, i386_numbers },
	{ EM_AARCH64, 8, .sp = 31, .fp = 29, .link = 30, sizeof(aarch64_numbers), .perf_ip = 32, aarch64_numbers },
};

const struct architecture *architecture_of_elf(unsigned elf_machine)
{
	for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++)
		if (architectures[i].elf_machine == elf_machine)
			return &architectures[i];
	return NULL;
}

const struct architecture *architecture_of_sample(unsigned elf_machine, uint64_t abi)
{
	bool wide = abi & PERF_SAMPLE_REGS_ABI_64;

	if (elf_machine == EM_X86_64 || elf_machine == EM_386)
		return architecture_of_elf(wide ? EM_X86_64 : EM_386);
	return wide ? architecture_of_elf(elf_machine) : NULL;
}
