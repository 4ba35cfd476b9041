/* What unwinding needs to know of x86-64, i386 and AArch64, on any host. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__)
#define HOST_ELF_MACHINE EM_X86_64
#elif defined(__i386__)
#define HOST_ELF_MACHINE EM_386
#elif defined(__aarch64__)
#define HOST_ELF_MACHINE EM_AARCH64
#else
#define HOST_ELF_MACHINE EM_NONE
#endif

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

/** That of a sample with the register @abi, since a 64-bit machine also runs 32-bit programs. */
const struct architecture *architecture_of_sample(unsigned elf_machine, uint64_t abi);
