/* Names what was hit and completes files, in the order of the calls, on a thread that the pipeline never waits for. */
#pragma once

#include "common/rewrite/rewriter.h"
#include "record/workers/namer.h"
#include "record/workers/pipeline.h"

/** One of the files of a recording. */
struct output_file {
	struct pipeline_file given;
	struct rewritten records; /* its writer is NULL if there is an `error` from the start */
	GError *error;
	GByteArray *names; /* the finisher's */
	bool names_skipped;
};

struct finisher;

/** @failed is set when a file fails. */
struct finisher *finisher_create(const struct pipeline_opts *opts, gint *failed);
void finisher_destroy(struct finisher *finisher);

/** As namer_prepare(). */
void finisher_prepare(struct finisher *finisher, const struct object *object);

/** Takes @tasks. If they are the @last, it takes @file too: it adds the names, calls `finished` and frees it. */
void finisher_add(struct finisher *finisher, struct output_file *file, GArray *tasks, bool last);

/** Whether all is done by the deadline. */
bool finisher_await(struct finisher *finisher, int64_t deadline_us);

struct namer *finisher_namer(const struct finisher *finisher);
