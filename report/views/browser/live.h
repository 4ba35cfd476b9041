/*
 * The last few seconds of a recording that is still being made.
 *
 * One thread reads the stream into a batch. Another takes the batch away at each tick, and merges the latest batches
 * into a snapshot. So neither waits for the screen, and memory follows the window instead of the whole run.
 */
#pragma once

#include "report/views/browser/snapshot.h"

struct live_opts {
	struct profile_opts profile;
	uint64_t tick_ns;
	unsigned window_ticks;
};

struct live;

/** Reads the first of @inputs, which must outlive it. */
struct live *live_start(struct inputs *inputs, const struct live_opts *opts);
/** Waits for the end of the stream. */
void live_destroy(struct live *live);
DEFINE_OWNED(live)

/** The snapshot that has been made since the call before, or NULL after @wait_ms. */
struct snapshot *live_take(struct live *live, unsigned wait_ms);

/** Whether the stream has ended, and its last snapshot has been taken. Sets @error if it failed. */
bool live_has_ended(struct live *live, GError **error);
