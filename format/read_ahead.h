/* Gets records on another thread, in batches, so that paging and ordering run beside the work that is done on them. */
#pragma once

#include "format/record.h"

/** The next record, which need only be valid until the next call; NULL at the end. */
typedef const struct record *record_source(void *data);

struct record_batch;

struct read_ahead {
	const struct record *next, *end; /* in the present batch */
	struct record_batch *batch;
	record_source *source;
	void *data;
	GAsyncQueue *filled, *spent;
	GThread *thread;
	int stopping;
};

/** @source is called on the new thread alone, until it has ended or read_ahead_destroy() returns. */
struct read_ahead *read_ahead_create(record_source *source, void *data);
void read_ahead_destroy(struct read_ahead *ahead);

const struct record *read_ahead_next_batch(struct read_ahead *ahead);

/** Valid until the next call; NULL at the end. */
static inline const struct record *read_ahead_next(struct read_ahead *ahead)
{
	return ahead->next < ahead->end ? ahead->next++ : read_ahead_next_batch(ahead);
}
