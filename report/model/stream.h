/*
 * One recording as a stream in time order, with each sample resolved as far as locations:
 *
 *	reader -> machine -> counters of a group, deferred chains -> filters -> unwinding -> locations
 *
 * The profile is built from it, and views that print every sample read it directly.
 */
#pragma once

#include "common/machine/machine.h"
#include "format/chain.h"
#include "report/model/inputs.h"
#include "report/model/locations.h"
#include "report/model/losses.h"

struct stream_opts {
	bool stacks;		   /* unwind, and locate each frame */
	bool all_records;	   /* also yield the records that are not samples, once the machine has applied them */
	bool one_unknown;	   /* all addresses outside every mapping are one location */
	bool waits;		   /* yield the samples of time off the CPU even without --wall */
	bool names_at_once;	   /* the caller names locations as they come, so a pipe's own names are needed first */
	bool nameless;		   /* the caller names nothing, so no symbols are loaded ahead */
	bool nameless_kernel;	   /* likewise for the kernel and its modules alone */
	bool any_order;		   /* the caller only adds samples up, so they may pass one another */
	enum symbol_detail detail; /* what to start loading when an object is first hit */
};

/** Valid until the next stream_next(). */
struct stream_item {
	const struct record *record;
	const struct sample *sample; /* NULL for another record, and then so is everything below */
	const struct thread *thread;
	struct located ip;
	/* The stack, leaf first and without inline frames; empty if the sample has no chain. */
	uint32_t depth;
	const struct located *stack;
	const struct chain_frame *frames; /* the same frames at run time */
	enum cut_cause cut;
	bool waiting; /* with --wall: the period is time off the CPU */
	bool unwound; /* from a stack dump in this file */
};

struct stream;

/** Filters add the locations that they judge to @locations, which may serve several streams in turn. */
struct stream *stream_open(struct inputs *inputs, size_t index, struct locations *locations,
			   const struct stream_opts *opts, GError **error);
void stream_destroy(struct stream *stream);
DEFINE_OWNED(stream)

/** NULL at the end. */
const struct stream_item *stream_next(struct stream *stream);

/** After the last item: say where a damaged file ended and what was skipped. Fails if the damage left no sample. */
bool stream_finish(struct stream *stream, GError **error);

/** Locate another address of the current sample, such as a branch target. Its mode is told from the address. */
struct located stream_locate(struct stream *stream, uint64_t runtime_addr);

struct weight {
	uint64_t samples, period;
};

static inline void weight_add(struct weight *total, struct weight more)
{
	total->samples += more.samples;
	total->period += more.period;
}

/** The samples of an event that --comms and its like passed over. Shares are of the total with these. */
struct weight stream_hidden(const struct stream *stream, uint32_t event_index);

struct reader *stream_reader(const struct stream *stream);
struct machine *stream_machine(const struct stream *stream);
const struct losses *stream_losses(const struct stream *stream);

/** A kernel_namer (common/trace/tracepoints.h) for the current sample; @context is a struct stream. */
const char *stream_name_kernel_address(void *context, uint64_t runtime_addr, uint64_t *start);
