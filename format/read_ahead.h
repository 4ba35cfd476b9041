/* Gets records on another thread, in batches, so that paging and ordering run beside the work that is done on them. */
#pragma once

#include "format/prefetch.h"
#include "format/record.h"

#define PREFETCHED_RECORD_SIZE 2560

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

/* A walk up a stack dump would wait for one cache line after another. The dump's valid size follows it. */
static inline void prefetch_record(const struct record *record)
{
	for (size_t offset = 0; offset < MIN(record->size, PREFETCHED_RECORD_SIZE); offset += CACHE_LINE_SIZE)
		prefetch(record->bytes + offset);
	prefetch(record->bytes + record->size - sizeof(uint64_t));
}

/** Valid until the next call; NULL at the end. */
static inline const struct record *read_ahead_next(struct read_ahead *ahead)
{
	if (ahead->end - ahead->next > 1)
		prefetch_record(ahead->next + 1);
	return ahead->next < ahead->end ? ahead->next++ : read_ahead_next_batch(ahead);
}
