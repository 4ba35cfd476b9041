/*
 * With --join-stacks, a cut stack waits here for a later one that completes it, for a few seconds at most. The records
 * behind it wait too, so that the file stays in time order.
 */
#pragma once

#include "common/unwind/unwinder.h"
#include "format/writer.h"

struct join_queue {
	struct unwinder *unwinder;
	const struct header *header; /* of the records as they are written */
	GQueue waiting;
	size_t bytes;
	uint64_t time; /* of the latest record */
};

/** Writes @record, now or later. @end is zero unless it is a sample that may get more frames. */
void join_queue_add(struct join_queue *queue, const struct record *record, struct loose_end end, struct writer *writer);

/** Write all that waits, or with a NULL @writer drop it. */
void join_queue_flush(struct join_queue *queue, struct writer *writer);
