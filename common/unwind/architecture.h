/* What unwinding needs to know of x86-64, i386 and AArch64, on any host. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define NO_REGISTER UINT8_MAX

struct architecture {
	uint16_t elf_machine;
	uint8_t word_size;
	uint8_t sp, fp, link; /* DWARF numbers; `link` is NO_REGISTER where a call pushes its return address */
	uint8_t register_count;
	uint8_t perf_ip;
	const uint8_t *perf_numbers; /* by DWARF number */
};

/** NULL for one that we cannot unwind. */
const struct architecture *architecture_of_elf(unsigned elf_machine);

/** That of a sample with the register @abi on a machine that uname calls @name, which is NULL for this one. */
const struct architecture *architecture_of_sample(const char *name, uint64_t abi);
