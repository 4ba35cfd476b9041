/* Hands blocks of work to a thread of its own, in order, so that the next is made while the last is consumed. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct relay_opts {
	void *context;
	void *(*create_block)(void);
	GDestroyNotify destroy_block;
	/** On the relay's thread. It must leave @block empty. Once it has returned false, the sender may stop. */
	bool (*consume)(void *context, void *block);
	unsigned max_blocks; /* they are made only while the consumer lags */
};

struct relay;

struct relay *relay_create(const struct relay_opts *opts);
/** Waits until every block has been consumed. */
void relay_destroy(struct relay *relay);

/** Takes @block, and returns an empty one of the caller's own. */
void *relay_exchange(struct relay *relay, void *block);

bool relay_has_stopped(struct relay *relay);

/**
 * Zero the part of a returned block that is about to be filled. Its cache lines are the other core's, and winning them
 * back in one sweep is several times faster than store by store.
 */
static inline void relay_claim(void *bytes, size_t size)
{
	if (size)
		memset(bytes, 0, size);
}
