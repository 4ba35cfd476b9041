#include "common/unwind/expression.h"

#include <dwarf.h>

#define DEPTH_MAX 16
#define STEPS_MAX 256

struct evaluation {
	uint64_t values[DEPTH_MAX];
	size_t depth;
	unsigned word_size;
	enum recovered result;
};

static void push(struct evaluation *run, uint64_t value)
{
	if (run->depth == DEPTH_MAX)
		run->result = RECOVERY_IMPOSSIBLE;
	else
		run->values[run->depth++] = run->word_size == 4 ? (uint32_t)value : value;
}

static uint64_t peek(struct evaluation *run, size_t index)
{
	if (index < run->depth)
		return run->values[run->depth - 1 - index];
	run->result = RECOVERY_IMPOSSIBLE;
	return 0;
}

static uint64_t pop(struct evaluation *run)
{
	uint64_t value = peek(run, 0);

	run->depth -= run->depth > 0;
	return value;
}

static int64_t as_signed(const struct evaluation *run, uint64_t value)
{
	return run->word_size == 4 ? (int32_t)value : (int64_t)value;
}

static uint64_t combine(struct evaluation *run, unsigned atom, uint64_t left, uint64_t right)
{
	int64_t a = as_signed(run, left), b = as_signed(run, right);

	switch (atom) {
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_xor:
		return left ^ right;
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? left >> right : 0;
	case DW_OP_shra:
		return a >> MIN(right, 63);
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_lt:
		return a < b;
	case DW_OP_le:
		return a <= b;
	case DW_OP_gt:
		return a > b;
	case DW_OP_ge:
		return a >= b;
	default:
		break;
	}
	if (atom == DW_OP_div && b)
		return b == -1 ? -left : (uint64_t)(a / b);
	if (atom == DW_OP_mod && right)
		return left % right;
	run->result = RECOVERY_IMPOSSIBLE;
	return 0;
}

/* The top value goes under the @count - 1 below it. */
static void rotate(struct evaluation *run, size_t count)
{
	uint64_t top = peek(run, 0), *lowest;

	if (run->depth < count) {
		run->result = RECOVERY_IMPOSSIBLE;
		return;
	}
	lowest = &run->values[run->depth - count];
	memmove(lowest + 1, lowest, (count - 1) * sizeof(*lowest));
	*lowest = top;
}

static void compute(struct evaluation *run, const struct operation *operation)
{
	uint64_t top;

	switch (operation->atom) {
	case DW_OP_nop:
		break;
	case DW_OP_consts:
		push(run, operation->operand);
		break;
	case DW_OP_pick:
		push(run, peek(run, operation->operand));
		break;
	case DW_OP_drop:
		pop(run);
		break;
	case DW_OP_swap:
		rotate(run, 2);
		break;
	case DW_OP_rot:
		rotate(run, 3);
		break;
	case DW_OP_plus_uconst:
		push(run, pop(run) + operation->operand);
		break;
	case DW_OP_neg:
		push(run, -pop(run));
		break;
	case DW_OP_not:
		push(run, ~pop(run));
		break;
	case DW_OP_abs:
		top = pop(run);
		push(run, as_signed(run, top) < 0 ? -top : top);
		break;
	default:
		top = pop(run);
		push(run, combine(run, operation->atom, pop(run), top));
	}
}

static void dereference(struct evaluation *run, const struct stack_dump *dump, uint32_t size)
{
	uint64_t word;

	if (!stack_dump_read(dump, pop(run), &word))
		run->result = RECOVERY_OUTSIDE_DUMP;
	else
		push(run, size && size < sizeof(word) ? word & ((UINT64_C(1) << 8 * size) - 1) : word);
}

enum recovered expression_evaluate(const struct operation *code, size_t count, const struct frame_state *state,
				   const struct stack_dump *dump, uint64_t frame_address, uint64_t *value)
{
	struct evaluation run = { .word_size = dump->word_size };

	for (size_t next = 0, steps = 0; next < count && run.result == RECOVERED; steps++) {
		const struct operation *operation = &code[next++];

		if (steps == STEPS_MAX)
			return RECOVERY_IMPOSSIBLE;
		switch (operation->atom) {
		case DW_OP_call_frame_cfa:
			push(&run, frame_address);
			break;
		case DW_OP_bregx:
			if (!frame_knows(state, operation->base))
				return RECOVERY_LACKS_REGISTER;
			push(&run, state->registers[operation->base] + operation->operand);
			break;
		case DW_OP_deref:
		case DW_OP_deref_size:
			dereference(&run, dump, operation->operand);
			break;
		case DW_OP_bra:
		case DW_OP_skip:
			if (operation->atom == DW_OP_skip || pop(&run))
				next = operation->operand;
			break;
		default:
			compute(&run, operation);
		}
	}
	if (run.result == RECOVERED)
		*value = pop(&run);
	return run.result;
}
