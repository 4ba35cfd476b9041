#include "report/output/relay.h"

struct relay {
	struct relay_opts opts;
	GThread *thread;
	GAsyncQueue *full; /* the relay itself marks the end */
	GAsyncQueue *empty;
	unsigned blocks;
	gint has_stopped;
};

static void *consume_blocks(void *data)
{
	struct relay *relay = data;

	for (void *block; (block = g_async_queue_pop(relay->full)) != relay;) {
		if (!relay->opts.consume(relay->opts.context, block))
			g_atomic_int_set(&relay->has_stopped, true);
		g_async_queue_push_front(relay->empty, block); /* the latest is the likeliest to be in a cache */
	}
	return NULL;
}

struct relay *relay_create(const struct relay_opts *opts)
{
	struct relay *relay = g_new(struct relay, 1);

	*relay = (struct relay){ *opts, .full = g_async_queue_new(),
				 .empty = g_async_queue_new_full(opts->destroy_block) };
	relay->thread = g_thread_new("rep-output", consume_blocks, relay);
	return relay;
}

void relay_destroy(struct relay *relay)
{
	if (!relay)
		return;
	g_async_queue_push(relay->full, relay);
	g_thread_join(relay->thread);
	g_async_queue_unref(relay->full);
	g_async_queue_unref(relay->empty);
	g_free(relay);
}

void *relay_exchange(struct relay *relay, void *block)
{
	g_async_queue_push(relay->full, block);
	block = relay->blocks < relay->opts.max_blocks ? g_async_queue_try_pop(relay->empty)
						       : g_async_queue_pop(relay->empty);
	relay->blocks += !block;
	return block ?: relay->opts.create_block();
}

bool relay_has_stopped(struct relay *relay)
{
	return g_atomic_int_get(&relay->has_stopped);
}
