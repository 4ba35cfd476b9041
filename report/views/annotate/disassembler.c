#include "report/views/annotate/disassembler.h"

#include "report/libraries/capstone.h"

#include <elf.h>

struct disassembler {
	struct capstone lib;
	uint16_t machine;
	csh handle;
	cs_insn *decoded;
};

struct disassembler *disassembler_create(uint16_t machine, bool intel_syntax, GError **error)
{
	OWNED(disassembler) disassembler = g_new0(struct disassembler, 1);
	cs_err result;

	if (!capstone_load(&disassembler->lib, error))
		return NULL;
	if (machine == EM_AARCH64) {
		result = disassembler->lib.open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &disassembler->handle);
	} else if (machine == EM_X86_64 || machine == EM_386) {
		result = disassembler->lib.open(CS_ARCH_X86, machine == EM_386 ? CS_MODE_32 : CS_MODE_64,
						&disassembler->handle);
		if (result == CS_ERR_OK && !intel_syntax)
			result = disassembler->lib.option(disassembler->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	} else {
		fail(error, "only x86 and AArch64 code can be disassembled, and this is for ELF machine %u", machine);
		return NULL;
	}
	if (result != CS_ERR_OK) {
		fail(error, "cannot start Capstone: %s", disassembler->lib.strerror(result));
		return NULL;
	}
	disassembler->lib.option(disassembler->handle, CS_OPT_DETAIL, CS_OPT_ON);
	disassembler->machine = machine;
	disassembler->decoded = disassembler->lib.malloc(disassembler->handle);
	return g_steal_pointer(&disassembler);
}

void disassembler_destroy(struct disassembler *disassembler)
{
	if (!disassembler)
		return;
	if (disassembler->decoded)
		disassembler->lib.free(disassembler->decoded, 1);
	if (disassembler->handle)
		disassembler->lib.close(&disassembler->handle);
	g_free(disassembler);
}

static void skip_x86_operand(struct cursor *code)
{
	uint8_t modrm = cursor_u8(code), mode = modrm >> 6, base = modrm & 7;

	if (mode == 3)
		return;
	if (base == 4)
		base = cursor_u8(code) & 7;
	cursor_take(code, mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

/*
 * Capstone lacks much of AVX-512, which the C library's hottest functions use. Such instructions have a regular shape,
 * and stepping over them whole keeps what follows right. 0 if @bytes starts with none.
 */
static size_t vector_instruction_size(struct span bytes)
{
	struct cursor code = cursor_over(bytes.bytes, bytes.size, false);
	uint8_t escape = cursor_u8(&code), first = cursor_u8(&code);
	unsigned map = escape == 0xc5 ? 1 : first & 7;
	uint8_t opcode;

	if (escape != 0xc5 && escape != 0xc4 && escape != 0x62)
		return 0;
	cursor_take(&code, escape == 0xc5 ? 0 : escape == 0xc4 ? 1 : 2);
	opcode = cursor_u8(&code);
	if (map != 1 || opcode != 0x77) /* vzeroupper */
		skip_x86_operand(&code);
	if (map == 3 || (map == 1 && opcode && strchr("\x70\x71\x72\x73\xc2\xc4\xc5\xc6", opcode)))
		cursor_u8(&code);
	return code.overrun ? 0 : bytes.size - cursor_left(&code);
}

static bool find_target(const struct disassembler *disassembler, uint64_t *target)
{
	const cs_insn *decoded = disassembler->decoded;
	const cs_x86 *x86 = &decoded->detail->x86;
	const cs_arm64 *arm = &decoded->detail->arm64;

	if (!disassembler->lib.insn_group(disassembler->handle, decoded, CS_GRP_JUMP) &&
	    !disassembler->lib.insn_group(disassembler->handle, decoded, CS_GRP_CALL))
		return false;
	if (disassembler->machine != EM_AARCH64) {
		*target = x86->operands[0].imm;
		return x86->op_count == 1 && x86->operands[0].type == X86_OP_IMM;
	}
	if (!arm->op_count)
		return false;
	*target = arm->operands[arm->op_count - 1].imm;
	return arm->operands[arm->op_count - 1].type == ARM64_OP_IMM;
}

struct instruction disassembler_decode(struct disassembler *disassembler, struct span code, uint64_t vaddr)
{
	size_t known_size = disassembler->machine == EM_AARCH64	 ? MIN(code.size, 4)
			    : disassembler->machine == EM_X86_64 ? vector_instruction_size(code)
								 : 0;
	struct instruction instruction = { .size = known_size ?: 1, .mnemonic = "(unknown)", .operands = "" };
	cs_insn *decoded = disassembler->decoded;

	if (!disassembler->lib.disasm_iter(disassembler->handle, &code.bytes, &code.size, &vaddr, decoded) ||
	    (known_size && decoded->size != known_size))
		return instruction;
	instruction = (struct instruction){ decoded->size, decoded->mnemonic, decoded->op_str };
	instruction.has_target = find_target(disassembler, &instruction.target_vaddr);
	return instruction;
}
