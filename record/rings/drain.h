/*
 * The threads that empty the rings. They only copy, so that no slow step can make a ring overflow.
 *
 * One thread waits on all rings. It empties a side-band ring whenever that has a record, and makes a round over all
 * rings when a sample ring reaches its mark or a tenth of a second has passed. On many CPUs, helpers share a round.
 */
#pragma once

#include "record/rings/ring_set.h"

/** Each takes its block. Several threads may call `samples` at once; no other calls overlap. */
struct drain_sink {
	void *context;
	void (*side_band)(void *context, GBytes *block);
	void (*samples)(void *context, GBytes *block);
	/** While it is full, samples stay in the rings, where the kernel counts what has no room. */
	bool (*is_full)(void *context);
	void (*end_round)(void *context);
};

struct drain_opts {
	unsigned threads;	    /* 0 chooses by the number of CPUs */
	unsigned realtime_priority; /* 0 takes a low one, if we may */
	bool has_dumps;
	struct drain_sink sink;
};

struct drain;

/** Starts on the side band. @rings and @header must outlive it. */
struct drain *drain_create(struct ring_set *rings, const struct header *header, const struct drain_opts *opts,
			   GError **error);
void drain_destroy(struct drain *drain);
DEFINE_OWNED(drain)

/** Make a round now, on this thread, even if the sink is full. The drain makes none before the first such call. */
void drain_make_round(struct drain *drain);
