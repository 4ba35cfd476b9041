/*
 * Everything between the rings and the disk:
 *
 *	side band -> take hold of the mapped file
 *	all records -> order -> build ids -> machine -> unwind or trim -> note what was hit -> writer ... embed names
 *
 * The work is done on the pipeline's own threads, in the order of the calls, so that whoever drains the rings never
 * waits for a binary or for the disk. Any thread may call. When the backlog grows, the pipeline is overloaded: samples
 * keep their frame-pointer chains and are marked as cut until it has caught up.
 *
 * It has child processes of its own, so the recorder must wait for its workload by pid.
 */
#pragma once

#include "format/writer.h"

#include <signal.h>

/** What a recording carries of the names of its code. */
enum embed_level {
	EMBED_FULL,  /* functions, inline chains and lines */
	EMBED_NAMES, /* functions */
	EMBED_NONE
};

struct pipeline_opts {
	enum embed_level embed;
	bool samples_kernel;
	/*
	 * Turn stack dumps into call chains. In the file, an event with STACK_USER then has CALLCHAIN instead, and of
	 * its user registers only `kept_user_regs`.
	 */
	bool unwind;
	uint64_t kept_user_regs;
	bool join_stacks;
	/* Optional, on the pipeline's thread: with each finished record, file or not, and after each round. */
	bool (*record)(void *context, const struct record *record); /* false makes pipeline_failed() true */
	void (*idle)(void *context);
	void *context;
	bool no_build_ids;  /* leave the header without them */
	bool all_build_ids; /* of what was mapped, sampled or not */
	bool quiet;	    /* show no progress */
	/* If it changes during pipeline_finish(), embedding stops. */
	const volatile sig_atomic_t *interruptions;
};

struct file_summary {
	uint64_t size, samples;
	uint64_t lost_records, lost_samples; /* the sums of its LOST and LOST_SAMPLES records */
	uint64_t overloaded_samples;	     /* that were not unwound for lack of time */
	bool names_skipped;		     /* embedding was interrupted */
};

struct pipeline_file {
	int fd; /* empty, and the caller's: keep it open until `finished` */
	bool pipe;
	int zstd_level;
	/** Called once, on a thread of the pipeline's, in the order of the files. @error may be NULL. */
	void (*finished)(void *context, const struct file_summary *summary, const GError *error);
	void *context;
};

struct pipeline;

/**
 * @header has the events as they were opened, their ids and the features known at the start, and must outlive the
 * pipeline. Create it early: it starts to load the kernel's names beside the recording.
 */
struct pipeline *pipeline_create(const struct header *header, const struct pipeline_opts *opts);
void pipeline_destroy(struct pipeline *pipeline);
DEFINE_OWNED(pipeline)

/**
 * Show it side-band records, synthesized ones too, the moment they are drained: it takes hold of mapped files while
 * their processes and containers exist. Push the same records as well, then or later.
 */
void pipeline_notice(struct pipeline *pipeline, GBytes *block);

/** Takes a block of whole records from one ring. Synthesized records with time 0 and notes go first. */
void pipeline_push(struct pipeline *pipeline, GBytes *block);

/** After each pass over all rings, even an empty one, and at least five times a second: rounds bring checkpoints. */
void pipeline_end_round(struct pipeline *pipeline);

/** Release the records that wait for later rounds, as for a snapshot. */
void pipeline_flush(struct pipeline *pipeline);

/**
 * Write to @file from here on, starting with the threads and mappings that exist. An earlier file is ended first, and
 * no record falls between the two. While there is no file, records only update the machine.
 */
void pipeline_begin_file(struct pipeline *pipeline, const struct pipeline_file *file);

/** End the file, if there is one. It gets its build ids and names in the background, and then `finished` is called. */
void pipeline_end_file(struct pipeline *pipeline);

/** How large the latest file is so far; 0 from pipeline_begin_file() until the pipeline has got there. */
uint64_t pipeline_file_size(struct pipeline *pipeline);

/** The bytes that were pushed and wait for their turn. Nothing else bounds them when the output takes nothing. */
size_t pipeline_backlog_bytes(struct pipeline *pipeline);

/** Whether a write has failed, as on a full disk. Stop recording then; `finished` has the cause. */
bool pipeline_failed(struct pipeline *pipeline);

/** Flush, end the file, and wait until every file is finished. */
void pipeline_finish(struct pipeline *pipeline);
