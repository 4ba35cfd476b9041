#include "common/unwind/cfi.h"

#include <dwarf.h>

static bool fits_operand(Dwarf_Word number)
{
	return (int64_t)number == (int32_t)number;
}

static bool find_branch_target(const Dwarf_Op *ops, size_t count, const Dwarf_Op *branch, Dwarf_Word *index)
{
	Dwarf_Word target = branch->offset + 3 + (int16_t)branch->number;

	for (*index = 0; *index < count; ++*index)
		if (ops[*index].offset == target)
			return true;
	return (int16_t)branch->number >= 0;
}

static bool translate(const Dwarf_Op *ops, size_t count, const Dwarf_Op *op, struct operation *operation)
{
	Dwarf_Word operand = op->number, base = 0;
	unsigned atom = op->atom;

	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
		operand = atom - DW_OP_lit0;
		atom = DW_OP_consts;
	} else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
		atom = DW_OP_consts;
	} else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
		base = atom - DW_OP_breg0;
		atom = DW_OP_bregx;
	} else if (atom == DW_OP_bregx || atom == DW_OP_regx) {
		base = op->number;
		operand = atom == DW_OP_bregx ? op->number2 : 0;
		atom = DW_OP_bregx;
	} else if (atom == DW_OP_dup || atom == DW_OP_over) {
		operand = atom == DW_OP_over;
		atom = DW_OP_pick;
	} else if ((atom == DW_OP_bra || atom == DW_OP_skip) && !find_branch_target(ops, count, op, &operand)) {
		return false;
	}
	*operation = (struct operation){ atom, base, (int32_t)operand };
	return base < RULE_REGISTERS && fits_operand(operand);
}

/* The forms that need no expression. @code gives an address to read if @indirect. */
static bool simplify(const struct operation *code, size_t count, bool indirect, struct recovery *recovery)
{
	bool from_frame = code[0].atom == DW_OP_call_frame_cfa;

	if (from_frame && (count == 1 || (count == 2 && code[1].atom == DW_OP_plus_uconst))) {
		recovery->kind = indirect ? RECOVER_AT_FRAME : RECOVER_FRAME;
		recovery->offset = count == 2 ? code[1].operand : 0;
		return true;
	}
	code += from_frame;
	count -= from_frame;
	if (count == 2 && code[1].atom == DW_OP_deref && !indirect) {
		indirect = true;
		count--;
	}
	if (count != 1 || code[0].atom != DW_OP_bregx)
		return false;
	recovery->kind = indirect ? RECOVER_AT_REGISTER : RECOVER_REGISTER;
	recovery->base = code[0].base;
	recovery->offset = code[0].operand;
	return true;
}

/* Undefined if a rule cannot hold the expression. */
static struct recovery compile(const Dwarf_Op *ops, size_t count, bool is_value, struct unwind_rule *rule)
{
	struct operation code[RULE_CODE_MAX];
	struct recovery recovery = { RECOVER_UNDEFINED };

	if (count && ops[count - 1].atom == DW_OP_stack_value) {
		is_value = true;
		count--;
	}
	if (!count || count > RULE_CODE_MAX)
		return recovery;
	is_value |= ops[0].atom == DW_OP_regx;
	for (size_t i = 0; i < count; i++)
		if (!translate(ops, count, &ops[i], &code[i]))
			return recovery;
	if (simplify(code, count, !is_value, &recovery) || count > (size_t)(RULE_CODE_MAX - rule->code_size))
		return recovery;
	recovery = (struct recovery){ is_value ? RECOVER_EXPRESSION : RECOVER_AT_EXPRESSION, .size = count,
				      .offset = rule->code_size };
	memcpy(rule->code + rule->code_size, code, count * sizeof(*code));
	rule->code_size += count;
	return recovery;
}

static void compile_saved(Dwarf_Frame *frame, const struct architecture *arch, int return_column,
			  struct unwind_rule *rule)
{
	for (int number = 0; number < arch->register_count; number++) {
		Dwarf_Op room[3], *ops;
		struct recovery recovery;
		size_t count;

		/* libdw calls some registers undefined that no table mentions, so those keep their values too. */
		if ((number == return_column && !(rule->flags & RULE_SIGNAL_FRAME)) ||
		    dwarf_frame_register(frame, number, room, &ops, &count) || !count)
			continue;
		recovery = compile(ops, count, false, rule);
		recovery.target = number;
		if (number != arch->sp || recovery.kind != RECOVER_FRAME || recovery.offset)
			rule_save(rule, recovery);
	}
}

static bool has_frame_record(const struct unwind_rule *rule, const struct architecture *arch)
{
	const struct recovery *fp = rule_find_saved(rule, arch->fp);

	if (!fp || rule->return_address.kind != RECOVER_AT_FRAME)
		return false;
	/* A function that realigns its stack keeps a copy of the return address beside the frame pointer. */
	if (fp->kind == RECOVER_AT_REGISTER)
		return fp->base == arch->fp && !fp->offset;
	if (fp->kind != RECOVER_AT_FRAME || (int64_t)fp->offset + arch->word_size != rule->return_address.offset)
		return false;
	/* On AArch64 gcc describes a frame by the stack pointer, although it has a record. */
	return arch->link != NO_REGISTER ||
	       (rule->frame_address.kind == RECOVER_REGISTER && rule->frame_address.base == arch->fp);
}

static bool compile_frame(Dwarf_Frame *frame, const struct architecture *arch, struct unwind_rule *rule)
{
	bool signal_frame;
	int return_column = dwarf_frame_info(frame, NULL, NULL, &signal_frame);
	Dwarf_Op room[3], *ops;
	size_t count;

	*rule = (struct unwind_rule){ .kind = RULE_STEP, .flags = signal_frame ? RULE_SIGNAL_FRAME : 0 };
	if (return_column < 0 || dwarf_frame_register(frame, return_column, room, &ops, &count))
		return false;
	if (!count && ops) {
		*rule = (struct unwind_rule){ .kind = RULE_ROOT };
		return true;
	}
	if (count)
		rule->return_address = compile(ops, count, false, rule);
	else if (arch->link != NO_REGISTER && return_column < RULE_REGISTERS)
		rule->return_address = (struct recovery){ RECOVER_REGISTER, .base = return_column };
	if (dwarf_frame_cfa(frame, &ops, &count))
		return false;
	rule->frame_address = compile(ops, count, true, rule);
	compile_saved(frame, arch, return_column, rule);
	if (has_frame_record(rule, arch))
		rule->flags |= RULE_FRAME_RECORD;
	return rule->frame_address.kind != RECOVER_UNDEFINED && rule->return_address.kind != RECOVER_UNDEFINED;
}

static Dwarf_Frame *find_row(Dwarf_CFI *cfi, uint64_t vaddr, Dwarf_Addr *start, Dwarf_Addr *end)
{
	Dwarf_Frame *frame;

	if (!cfi || dwarf_cfi_addrframe(cfi, vaddr, &frame))
		return NULL;
	dwarf_frame_info(frame, start, end, NULL);
	return frame;
}

bool cfi_covers(Dwarf_CFI *cfi, uint64_t vaddr)
{
	g_autofree Dwarf_Frame *frame = find_row(cfi, vaddr, NULL, NULL);

	return frame != NULL;
}

bool cfi_compile(Dwarf_CFI *cfi, const struct architecture *arch, uint64_t vaddr, struct rule_answer *answer)
{
	Dwarf_Addr start, end, first_end;
	g_autofree Dwarf_Frame *frame = find_row(cfi, vaddr, &start, &end);
	g_autofree Dwarf_Frame *first = NULL;
	struct unwind_rule rule;

	if (!frame || !compile_frame(frame, arch, &rule))
		return false;
	/* After DW_CFA_restore_state, libdw gives the start of the row that was remembered. */
	if (start < vaddr)
		first = find_row(cfi, start, NULL, &first_end);
	answer->start = first && first_end == end ? start : vaddr;
	answer->end = MAX(end, vaddr + 1);
	answer->rule = rule;
	return true;
}
