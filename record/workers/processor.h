/* What the pipeline's thread does with the records, from putting them in order to handing a file to the finisher. */
#pragma once

#include "record/workers/finisher.h"
#include "record/workers/holder.h"

/** All of it outlives the processor. */
struct processor_context {
	const struct header *header;
	const struct pipeline_opts *opts;
	struct holder *holder;
	struct finisher *finisher;
	const gint *overloaded;
	gint *failed;
};

struct processor;

struct processor *processor_create(const struct processor_context *context);
/** After the finisher, which uses its objects. */
void processor_destroy(struct processor *processor);

/* As the pipeline's functions of these names. */
void processor_push(struct processor *processor, GBytes *block);
void processor_end_round(struct processor *processor);
void processor_flush(struct processor *processor);
void processor_begin_file(struct processor *processor, const struct pipeline_file *given);
void processor_end_file(struct processor *processor);

/**
 * Each new rule takes two turns on a CPU, which on a crowded machine are far apart. So while it is @behind, this
 * thread takes a real-time priority and the workers that it asks the lowest niceness, where that is allowed.
 */
void processor_set_behind(struct processor *processor, bool behind);

/** 0 without a file. */
uint64_t processor_file_size(const struct processor *processor);
