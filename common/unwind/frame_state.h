/* What a walk up the stack works on: the dump, and the registers as they were in one frame. */
#pragma once

#include "common/unwind/rule.h"

struct stack_dump {
	const uint8_t *bytes;
	uint64_t start, size;
	unsigned word_size;
};

struct frame_state {
	uint64_t ip;
	bool exact;	   /* `ip` is no return address */
	bool sp_estimated; /* only a lower bound: AArch64's frame records may lie anywhere in their frames */
	uint32_t known;	   /* a bit for each of the registers */
	uint64_t registers[RULE_REGISTERS];
};

/** Why a value could not be had. */
enum recovered {
	RECOVERED,
	RECOVERY_OUTSIDE_DUMP,
	RECOVERY_LACKS_REGISTER,
	RECOVERY_IMPOSSIBLE
};

static inline bool stack_dump_read(const struct stack_dump *dump, uint64_t address, uint64_t *value)
{
	uint64_t offset = address - dump->start;
	uint32_t narrow;

	if (G_UNLIKELY(offset >= dump->size || dump->size - offset < dump->word_size))
		return false;
	if (G_LIKELY(dump->word_size == sizeof(*value))) {
		memcpy(value, dump->bytes + offset, sizeof(*value));
		*value = GUINT64_FROM_LE(*value);
	} else {
		memcpy(&narrow, dump->bytes + offset, sizeof(narrow));
		*value = GUINT32_FROM_LE(narrow);
	}
	return true;
}

static inline bool frame_knows(const struct frame_state *state, unsigned number)
{
	return number < RULE_REGISTERS && state->known >> number & 1;
}

static inline void frame_set(struct frame_state *state, unsigned number, uint64_t value)
{
	state->registers[number] = value;
	state->known |= UINT32_C(1) << number;
}

static inline void frame_forget(struct frame_state *state, unsigned number)
{
	state->known &= ~(UINT32_C(1) << number);
}
