/* Machine code as text, through Capstone: x86-64, i386 and AArch64, on any host. */
#pragma once

#include "format/cursor.h"
#include "format/error.h"
#include "format/scope.h"

struct instruction {
	size_t size;
	const char *mnemonic, *operands; /* valid until the next one is decoded */
	bool has_target;		 /* a direct jump or call */
	uint64_t target_vaddr;
};

struct disassembler;

struct disassembler *disassembler_create(uint16_t machine, bool intel_syntax, GError **error);
void disassembler_destroy(struct disassembler *disassembler);
DEFINE_OWNED(disassembler)

/** The instruction at the start of @code, which is not empty. What cannot be decoded comes as "(unknown)". */
struct instruction disassembler_decode(struct disassembler *disassembler, struct span code, uint64_t vaddr);
