#include "common/rewrite/join_queue.h"

#include "format/put.h"

#define WAIT_MOST_NS UINT64_C(5000000000)
#define BYTES_MOST (16 << 20)

struct waiter {
	GByteArray *record;
	uint64_t time;
	struct loose_end end;
};

static void lengthen(struct join_queue *queue, struct waiter *waiter)
{
	struct record record;
	struct sample sample = { 0 };

	if (!waiter->end.sp || !record_view(queue->header, waiter->record->data, waiter->record->len, &record) ||
	    !sample_decode(&record, &sample) || !unwinder_rejoin(queue->unwinder, &sample.chain, &waiter->end))
		return;

	g_autoptr(GByteArray) longer = g_byte_array_new();

	if (!sample_encode(longer, &sample)) {
		waiter->end.sp = 0;
		return;
	}
	queue->bytes += (size_t)longer->len - waiter->record->len;
	g_byte_array_unref(waiter->record);
	waiter->record = g_steal_pointer(&longer);
}

static void release(struct join_queue *queue, struct writer *writer, bool all)
{
	for (struct waiter *first; (first = g_queue_peek_head(&queue->waiting));) {
		if (writer)
			lengthen(queue, first);
		if (!all && first->end.sp && queue->time - first->time < WAIT_MOST_NS && queue->bytes < BYTES_MOST)
			return;
		if (writer)
			writer_add(writer, first->record->data, first->record->len);
		queue->bytes -= first->record->len;
		g_byte_array_unref(first->record);
		g_free(g_queue_pop_head(&queue->waiting));
	}
}

void join_queue_add(struct join_queue *queue, const struct record *record, struct loose_end end, struct writer *writer)
{
	if (!end.sp && !queue->waiting.length) {
		writer_add(writer, record->bytes, record->size);
		return;
	}

	struct waiter waiter = { g_byte_array_new(), record->time, end };

	put_bytes(waiter.record, record->bytes, record->size);
	g_queue_push_tail(&queue->waiting, g_memdup2(&waiter, sizeof(waiter)));
	queue->bytes += record->size;
	queue->time = MAX(queue->time, record->time);
	release(queue, writer, false);
}

void join_queue_flush(struct join_queue *queue, struct writer *writer)
{
	release(queue, writer, true);
}
