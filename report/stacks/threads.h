/* The threads of a selection. One that changed its name is still one thread, under the last name that was sampled. */
#pragma once

#include "report/stacks/selection.h"

/** What the profile must be split by. */
#define THREAD_COLUMNS                                                                                                 \
	(COLUMN_BIT(COLUMN_COMM) | COLUMN_BIT(COLUMN_PID) | COLUMN_BIT(COLUMN_TID) | COLUMN_BIT(COLUMN_HOST))

struct sampled_thread {
	const char *comm, *host;
	uint32_t pid, tid; /* NO_ID if they were not sampled */
	uint32_t index;
};

struct sampled_threads {
	GPtrArray *list; /* struct sampled_thread, in the order of first appearance */
	const struct sampled_thread **by_key;
	bool many_hosts;
};

struct sampled_threads *sampled_threads_create(const struct selection *selection);
void sampled_threads_destroy(struct sampled_threads *threads);
DEFINE_OWNED(sampled_threads)

/** @row must be of a chosen event. */
static inline const struct sampled_thread *sampled_thread_of(const struct sampled_threads *threads,
							     const struct row *row)
{
	return threads->by_key[row->key];
}
