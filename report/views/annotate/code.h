/* The machine code of a function: from its binary, its module, vmlinux, the running kernel's memory or a jitdump. */
#pragma once

#include "report/model/inputs.h"

struct code {
	GBytes *bytes;
	uint64_t vaddr; /* as a disassembler of the file would show it */
	uint16_t machine;
	const struct binary *binary; /* NULL for the running kernel and for JIT code */
};

bool code_load(struct code *code, const struct inputs *inputs, const struct object *object,
	       const struct function *function, GError **error);
