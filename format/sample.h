/* Every field of a SAMPLE record. Arrays are borrowed from the record. */
#pragma once

#include "format/record.h"

struct registers {
	uint64_t abi; /* PERF_SAMPLE_REGS_ABI_*; there are no values with ABI_NONE */
	uint64_t mask;
	struct words values; /* one per bit of the mask, rising */
};

/** A field that the event does not sample is 0 or empty, except as noted. */
struct sample {
	const struct event *event;
	uint64_t fields; /* the sample_type that was last decoded */
	uint16_t misc;
	uint32_t pid, tid, cpu; /* NO_ID if not sampled */
	uint64_t ip, time;
	uint64_t period; /* the attr's if not sampled */
	uint64_t id, stream_id, addr;
	struct words chain;    /* see format/chain.h */
	struct words counters; /* READ; see sample_counter() */
	struct span raw;
	struct words branches; /* see sample_branch() */
	uint64_t branch_hw_index;
	struct words branch_counters;
	struct registers user_regs, intr_regs;
	struct span stack;   /* the valid bytes of the dump, from the stack pointer up */
	uint64_t stack_room; /* the size of the dump: a stack that fills it may go on */
	uint64_t weight;     /* with WEIGHT_STRUCT, all three parts */
	uint64_t data_src, transaction, phys_addr, cgroup, data_page_size, code_page_size;
	struct span aux;
};

/**
 * False if the record is too short for its event's fields.
 * Zero @sample before its first use, and reuse it: only what the event samples is written, unless that changes.
 */
bool sample_decode(const struct record *record, struct sample *sample);

/** Append @sample with the fields of sample->event. False, with nothing appended, if it passes a record's size. */
bool sample_encode(GByteArray *out, const struct sample *sample);

static inline enum cpu_mode sample_mode(const struct sample *sample)
{
	return sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

enum weight_part {
	WEIGHT_MAIN,
	WEIGHT_INSTRUCTION_LATENCY,
	WEIGHT_PIPELINE_CYCLES
};

/** One part of the `weight` of a sample whose event has @sample_type. */
static inline uint64_t sample_weight_part(uint64_t sample_type, uint64_t weight, enum weight_part part)
{
	if (!(sample_type & PERF_SAMPLE_WEIGHT_STRUCT))
		return part == WEIGHT_MAIN ? weight : 0;
	return part == WEIGHT_MAIN ? (uint32_t)weight : (uint16_t)(weight >> (16 + 16 * part));
}

struct counter {
	uint64_t value, id, lost;
};
size_t sample_counter_count(const struct sample *sample);
struct counter sample_counter(const struct sample *sample, size_t index);

/** A READ record, as a sample that has only its event, its task and counters. */
bool read_decode(const struct record *record, struct sample *read);

struct branch {
	uint64_t from, to;
	bool mispredicted, predicted, in_transaction, aborted;
	uint16_t cycles;
	uint8_t type, speculation, new_type;
};
static inline size_t sample_branch_count(const struct sample *sample)
{
	return sample->branches.count / 3;
}
/** Index 0 is the latest branch. */
struct branch sample_branch(const struct sample *sample, size_t index);

/** The register with perf's number @bit, if it was sampled. */
static inline bool registers_get(const struct registers *registers, unsigned bit, uint64_t *value)
{
	uint64_t flag = UINT64_C(1) << bit;

	if (!registers->values.count || !(registers->mask & flag))
		return false;
	*value = words_at(registers->values, __builtin_popcountll(registers->mask & (flag - 1)));
	return true;
}
