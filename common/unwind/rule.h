/*
 * How to step from a frame to its caller, as plain data.
 *
 * Rules are compiled from call frame information, Go's tables or a jitdump. They hold no pointers, so the process that
 * parses binaries can hand them as bytes to the one that unwinds. Registers go by their DWARF numbers.
 */
#pragma once

#include "common/objects/object.h"
#include "common/unwind/architecture.h"

#define RULE_REGISTERS 32 /* those with higher numbers never lead to a caller */
#define RULE_CODE_MAX 24

enum rule_kind {
	RULE_NO_DATA,	     /* the tables do not cover this place: cross it by frame pointer */
	RULE_BINARY_MISSING, /* likewise, since there are no tables to ask */
	RULE_STEP,
	RULE_ROOT, /* the outermost frame of a thread */
	RULE_KIND_COUNT
};

enum rule_flags {
	RULE_SIGNAL_FRAME = 1,	 /* the next frame was interrupted, so its address is exact */
	RULE_FRAME_RECORD = 2,	 /* the frame pointer points at the caller's, with the return address after it */
	RULE_SWITCHES_STACK = 4, /* the caller's frame may be on another stack */
	RULE_IF_EXACT = 8,	 /* read off the instruction here, so it says nothing of a return address */
	RULE_IN_CHAIN = 16,	 /* no record, but its caller has one: the kernel's chain goes on, less that caller */
};

/** "The frame address" is DWARF's CFA: the stack pointer before the call. */
enum recovery_kind {
	RECOVER_UNDEFINED,
	RECOVER_AT_FRAME,      /* the word at the frame address plus `offset` */
	RECOVER_FRAME,	       /* the frame address plus `offset` */
	RECOVER_AT_REGISTER,   /* the word at register `base` plus `offset` */
	RECOVER_REGISTER,      /* register `base` plus `offset` */
	RECOVER_AT_EXPRESSION, /* the word at the value of the `size` operations of the code from `offset` */
	RECOVER_EXPRESSION,    /* that value itself */
	RECOVER_KIND_COUNT
};

struct recovery {
	uint8_t kind;
	uint8_t target; /* the caller's register that it gives */
	uint8_t base;
	uint8_t size;
	int32_t offset;
};

/** One step of a DWARF expression: see common/unwind/expression.h. */
struct operation {
	uint16_t atom;
	uint16_t base;
	int32_t operand;
};

/** What is not used is zero, so that equal rules have equal bytes. */
struct unwind_rule {
	uint8_t kind;
	uint8_t flags;
	uint8_t saved_count;
	uint8_t code_size;
	struct recovery frame_address, return_address;
	struct recovery saved[RULE_REGISTERS]; /* a register that is not listed keeps its value */
	struct operation code[RULE_CODE_MAX];
};

struct rule_question {
	struct location location; /* not pinned, in an OBJECT_JIT */
	uint64_t time;		  /* of the sample; only JIT code depends on it */
};

struct rule_answer {
	uint64_t start, end;  /* the offsets in the object that share the rule */
	uint64_t from, until; /* and the times, both included */
	uint64_t function;    /* the offset at which the function starts; 0 if unknown */
	struct unwind_rule rule;
};

/** Fill @answer. Return false if there is none to be had now: the sample is cut for overload, and nothing is cached. */
typedef bool rule_provider(void *context, const struct rule_question *question, struct rule_answer *answer);

/** An answer that is just a @kind, for the whole object and for good: RULE_BINARY_MISSING for a file given up on. */
static inline void rule_answer_init(struct rule_answer *answer, enum rule_kind kind)
{
	*answer = (struct rule_answer){ .end = UINT64_MAX, .until = UINT64_MAX, .rule.kind = kind };
}

/** Whether @rule, whatever its bytes, is safe to follow. The unwinder checks every answer with it. */
bool unwind_rule_is_valid(const struct unwind_rule *rule);

static inline void rule_save(struct unwind_rule *rule, struct recovery recovery)
{
	rule->saved[rule->saved_count++] = recovery;
}

/** How the caller's register @target is recovered, or NULL if it keeps its value. */
const struct recovery *rule_find_saved(const struct unwind_rule *rule, unsigned target);

/** A step to a frame address that is @size above the stack pointer, with the return address where a call leaves it. */
struct unwind_rule rule_for_fixed_frame(const struct architecture *arch, int32_t size);

/** The step out of the trampoline that a signal handler returns to, on x86-64 or AArch64. */
struct unwind_rule rule_for_signal_return(const struct architecture *arch);
