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

/** 0 without a file. */
uint64_t processor_file_size(const struct processor *processor);
