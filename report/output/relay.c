#include "report/output/relay.h"

#include "format/descriptor.h"

#include <fcntl.h>

#define BLOCKS 8
#define PIPE_BYTES (1 << 20)

struct relay {
	int fd;
	GThread *thread;
	GAsyncQueue *full, *empty; /* GString; an empty one among the full ends the thread */
	gint write_errno;
};

static void *write_blocks(void *data)
{
	struct relay *relay = data;

	for (bool is_last = false; !is_last;) {
		GString *block = g_async_queue_pop(relay->full);

		is_last = !block->len;
		if (!g_atomic_int_get(&relay->write_errno) && !write_all(relay->fd, block->str, block->len))
			g_atomic_int_set(&relay->write_errno, errno);
		g_async_queue_push(relay->empty, g_string_truncate(block, 0));
	}
	return NULL;
}

static void block_free(void *block)
{
	g_string_free(block, TRUE);
}

struct relay *relay_create(int fd)
{
	struct relay *relay = g_new(struct relay, 1);

	*relay = (struct relay){ fd, .full = g_async_queue_new(), .empty = g_async_queue_new_full(block_free) };
	for (int i = 0; i < BLOCKS; i++)
		g_async_queue_push(relay->empty, g_string_new(NULL));
	fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES); /* if it is a pipe, its two ends then take turns less often */
	relay->thread = g_thread_new("rep-output", write_blocks, relay);
	return relay;
}

int relay_finish(struct relay *relay)
{
	g_async_queue_push(relay->full, g_async_queue_pop(relay->empty));
	g_thread_join(relay->thread);

	int write_errno = relay->write_errno;

	g_async_queue_unref(relay->full);
	g_async_queue_unref(relay->empty);
	g_free(relay);
	return write_errno;
}

int relay_send(struct relay *relay, GString *text)
{
	GString *block = g_async_queue_pop(relay->empty), spare = *block;

	*block = *text;
	*text = spare;
	g_async_queue_push(block->len ? relay->full : relay->empty, block);
	return g_atomic_int_get(&relay->write_errno);
}
