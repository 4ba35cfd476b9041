#include "format/read_ahead.h"

#define BATCH_COUNT 4
#define BATCH_RECORDS 1024
#define BATCH_BYTES (1 << 20)
#define RECENT_OWNERS 16

struct record_batch {
	GPtrArray *owners; /* GBytes: what keeps the records' bytes */
	size_t count;
	bool last;
	struct record records[BATCH_RECORDS];
};

static void fill(struct read_ahead *ahead, struct record_batch *batch)
{
	GBytes *recent[RECENT_OWNERS] = { 0 };
	size_t count = 0;

	g_ptr_array_set_size(batch->owners, 0);
	for (size_t bytes = 0; count < BATCH_RECORDS && bytes < BATCH_BYTES;) {
		const struct record *record = ahead->source(ahead->data);

		if (!record) {
			batch->last = true;
			break;
		}

		GBytes **held = &recent[(uintptr_t)record->owner / 16 % RECENT_OWNERS];

		if (*held != record->owner)
			g_ptr_array_add(batch->owners, *held = g_bytes_ref(record->owner));
		batch->records[count++] = *record;
		bytes += record->size;
	}
	batch->count = count;
}

static void *run(void *pointer)
{
	struct read_ahead *ahead = pointer;

	for (bool last = false; !last;) {
		struct record_batch *batch = g_async_queue_pop(ahead->spent);

		if (g_atomic_int_get(&ahead->stopping))
			batch->last = true;
		else
			fill(ahead, batch);
		last = batch->last;
		g_async_queue_push(ahead->filled, batch);
	}
	return NULL;
}

static struct record_batch *batch_new(void)
{
	struct record_batch *batch = g_malloc(sizeof(*batch));

	batch->owners = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	batch->count = 0;
	batch->last = false;
	return batch;
}

static void batch_free(void *pointer)
{
	struct record_batch *batch = pointer;

	g_ptr_array_unref(batch->owners);
	g_free(batch);
}

struct read_ahead *read_ahead_create(record_source *source, void *data)
{
	struct read_ahead *ahead = g_new(struct read_ahead, 1);

	*ahead = (struct read_ahead){ .batch = batch_new(), .source = source, .data = data };
	ahead->filled = g_async_queue_new_full(batch_free);
	ahead->spent = g_async_queue_new_full(batch_free);
	for (size_t i = 1; i < BATCH_COUNT; i++)
		g_async_queue_push(ahead->spent, batch_new());
	ahead->thread = g_thread_new("read-ahead", run, ahead);
	return ahead;
}

void read_ahead_destroy(struct read_ahead *ahead)
{
	if (!ahead)
		return;
	g_atomic_int_set(&ahead->stopping, 1);
	g_async_queue_push(ahead->spent, ahead->batch);
	g_thread_join(ahead->thread);
	g_async_queue_unref(ahead->filled);
	g_async_queue_unref(ahead->spent);
	g_free(ahead);
}

const struct record *read_ahead_next_batch(struct read_ahead *ahead)
{
	if (ahead->batch->last)
		return NULL;
	g_async_queue_push(ahead->spent, ahead->batch);
	ahead->batch = g_async_queue_pop(ahead->filled);
	ahead->next = ahead->batch->records;
	ahead->end = ahead->next + ahead->batch->count;
	return ahead->batch->count ? ahead->next++ : NULL;
}
