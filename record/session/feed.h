/*
 * Hands what is drained to the pipeline: at once, or with --overwrite from a history of the latest rounds.
 *
 * The history lives here rather than in rings that the kernel overwrites. So it covers the same stretch of time on
 * every CPU, the side band of what falls out of it still reaches the machine, and a snapshot pauses nothing.
 */
#pragma once

#include "record/modules/module_watch.h"
#include "record/off_cpu/off_cpu.h"
#include "record/rings/drain.h"
#include "record/session/crowd.h"
#include "record/workers/pipeline.h"

struct feed;

/** What they point to must outlive the feed. */
struct feed_opts {
	struct pipeline *pipeline;
	struct module_watch *modules; /* or NULL */
	struct off_cpu *off_cpu;      /* or NULL */
	struct crowd *crowd;	      /* or NULL */
	const struct header *header;
	bool sees_outsiders; /* tasks of other pid namespaces, which all have pid 0 */
	bool side_band_among_samples;
	size_t history_bytes; /* 0 without --overwrite */
};

struct feed *feed_create(const struct feed_opts *opts);
void feed_destroy(struct feed *feed);

struct drain_sink feed_sink(struct feed *feed);

/** Takes records of our own making, which bypass the history. */
void feed_add_described(void *feed, GByteArray *records);

/** With --off-cpu, add what has passed of the waits that have gone on for at least @least_ns. */
void feed_add_ongoing_waits(struct feed *feed, uint64_t least_ns);

/** Write the history to the pipeline's file, and start a new one. */
void feed_release_history(struct feed *feed);
