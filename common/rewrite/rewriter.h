/*
 * Records in time order -> the records of a file that needs no stack dumps:
 *
 *	machine -> unwind or trim the chain -> note what was hit -> writer
 */
#pragma once

#include "common/rewrite/hits.h"
#include "common/unwind/unwinder.h"
#include "format/writer.h"

struct rewriter_opts {
	/* NULL keeps stack dumps. With one, an event with STACK_USER gets CALLCHAIN instead. */
	struct unwinder *unwinder;
	uint64_t kept_user_regs; /* what such an event keeps of its user registers */
	bool trim_chains;	 /* end a frame-pointer chain where it leaves executable memory */
};

/** One file that is being written. All but the writer and the hits start at zero. */
struct rewritten {
	struct writer *writer; /* or NULL, to note only what is hit */
	struct hits *hits;
	uint64_t samples, overloaded_samples;
	uint64_t lost_records, lost_samples;
	uint32_t cpu_count;		/* one more than the highest that a sample has */
	uint64_t first_time, last_time; /* of the samples */
};

struct rewriter;

/** @header is that of the records to come, in the host's byte order. Both arguments must outlive it. */
struct rewriter *rewriter_create(const struct header *header, struct object_table *objects,
				 const struct rewriter_opts *opts);
void rewriter_destroy(struct rewriter *rewriter);
DEFINE_OWNED(rewriter)

/** The header to create writers with. */
const struct header *rewriter_header(const struct rewriter *rewriter);
struct machine *rewriter_machine(const struct rewriter *rewriter);

/** Write to @output from now on, starting with the machine's state. With NULL, records only update the machine. */
void rewriter_set_output(struct rewriter *rewriter, struct rewritten *output);

/**
 * With @overloaded, a sample keeps its frame-pointer chain and is marked as cut. Returns the record as rewritten, valid
 * until the next call, or NULL if it is too short for its fields.
 */
const struct record *rewriter_add(struct rewriter *rewriter, const struct record *record, bool overloaded);

/** Write the samples that wait to be joined with later ones. A change of the output does that too. */
void rewriter_flush(struct rewriter *rewriter);

/** FEATURE_SAMPLE_TIME. */
GBytes *rewritten_sample_time(const struct rewritten *output);

/** A copy of @header's events, and of the features that still hold once the records are written anew. */
struct header *header_for_rewriting(const struct header *header, const struct rewriter_opts *opts);
