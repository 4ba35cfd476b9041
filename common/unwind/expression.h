/*
 * The DWARF expressions of call frame information.
 *
 * An operation has DWARF's atom, reduced to one form of each kind: every constant is DW_OP_consts, every register
 * DW_OP_bregx of `base`, and a branch's operand is the index of its target.
 */
#pragma once

#include "common/unwind/frame_state.h"

/** Safe for any @code. */
enum recovered expression_evaluate(const struct operation *code, size_t count, const struct frame_state *state,
				   const struct stack_dump *dump, uint64_t frame_address, uint64_t *value);
