#include "format/inflater.h"

#include "format/error.h"

#include <zstd.h>

#define CHUNK_SIZE (512 << 10)
/* Room in front of a chunk's bytes for the start of a record that straddles into it. */
#define CARRY_ROOM (RECORD_MAX_SIZE + 1)
/* An output below this is copied, so that it does not hold a whole chunk while it waits for its turn. */
#define SMALL_OUTPUT (CHUNK_SIZE / 8)
#define JOBS_AHEAD_MAX 256
#define DECODERS_MAX 4

/* Chunks are reused, because fresh memory costs more in page faults than filling it does. */
struct chunk {
	GAsyncQueue *spares;
	size_t size;
	uint8_t bytes[CARRY_ROOM + CHUNK_SIZE];
};

/* One record of the file. */
struct job {
	struct window record;
	struct span compressed; /* NULL bytes for any other record */
	bool independent;
	bool handed_on;
	GAsyncQueue *chunks; /* the output, and then the job itself to mark the end */
	const char *failure;
};

struct inflater {
	struct source *source;
	bool swapped;
	bool serial; /* some record was not a whole frame, so those after it may continue it */
	GQueue jobs;
	size_t compressed_jobs;
	GThreadPool *serial_pool, *parallel_pool;
	ZSTD_DCtx *serial_decoder;
	GAsyncQueue *spares;
	struct window window;
	GByteArray *carry;
	GError *read_failure;
};

static void chunk_release(void *pointer)
{
	struct chunk *chunk = pointer;
	GAsyncQueue *spares = chunk->spares;

	g_async_queue_push(spares, chunk);
	g_async_queue_unref(spares);
}

static const char *decode(struct job *job, ZSTD_DCtx *decoder, GAsyncQueue *spares)
{
	ZSTD_inBuffer input = { job->compressed.bytes, job->compressed.size, 0 };
	size_t total = 0;

	for (bool more = true; more;) {
		struct chunk *chunk = g_async_queue_try_pop(spares) ?: g_malloc(sizeof(*chunk));
		ZSTD_outBuffer output = { chunk->bytes + CARRY_ROOM, CHUNK_SIZE, 0 };
		size_t result = ZSTD_decompressStream(decoder, &output, &input);

		chunk->spares = g_async_queue_ref(spares);
		chunk->size = output.pos;
		total += output.pos;
		more = input.pos < input.size || output.pos == output.size;
		g_async_queue_push(job->chunks, chunk);
		if (ZSTD_isError(result))
			return ZSTD_getErrorName(result);
		if (total > INFLATED_MAX_SIZE)
			return "it expands past the limit of 256 MB";
	}
	return NULL;
}

static void run_job(void *job_pointer, void *inflater_pointer)
{
	struct job *job = job_pointer;
	struct inflater *inflater = inflater_pointer;
	ZSTD_DCtx *own = job->independent ? ZSTD_createDCtx() : NULL;
	g_autoptr(GAsyncQueue) chunks = g_async_queue_ref(job->chunks); /* the job may be freed as soon as it ends */

	job->failure = decode(job, own ?: inflater->serial_decoder, inflater->spares);
	ZSTD_freeDCtx(own);
	g_async_queue_push(chunks, job);
}

static void job_free(void *pointer)
{
	struct job *job = pointer;

	if (job->chunks) {
		for (void *item; (item = g_async_queue_try_pop(job->chunks)) && item != job;)
			chunk_release(item);
		g_async_queue_unref(job->chunks);
	}
	g_bytes_unref(job->record.owner);
	g_free(job);
}

struct inflater *inflater_create(struct source *source, bool swapped)
{
	struct inflater *inflater = g_new0(struct inflater, 1);

	inflater->source = source;
	inflater->swapped = swapped;
	inflater->serial_pool = g_thread_pool_new(run_job, inflater, 1, FALSE, NULL);
	inflater->parallel_pool =
		g_thread_pool_new(run_job, inflater, MIN(g_get_num_processors(), DECODERS_MAX), FALSE, NULL);
	inflater->serial_decoder = ZSTD_createDCtx();
	inflater->spares = g_async_queue_new_full(g_free);
	inflater->carry = g_byte_array_new();
	inflater->window.offset = source->window.offset;
	return inflater;
}

void inflater_destroy(struct inflater *inflater)
{
	if (!inflater)
		return;
	g_thread_pool_free(inflater->serial_pool, TRUE, TRUE);
	g_thread_pool_free(inflater->parallel_pool, TRUE, TRUE);
	g_queue_clear_full(&inflater->jobs, job_free);
	g_bytes_unref(inflater->window.owner);
	ZSTD_freeDCtx(inflater->serial_decoder);
	g_async_queue_unref(inflater->spares);
	g_byte_array_unref(inflater->carry);
	g_clear_error(&inflater->read_failure);
	g_free(inflater);
}

struct window *inflater_window(struct inflater *inflater)
{
	return &inflater->window;
}

static void submit(struct inflater *inflater, struct job *job)
{
	struct cursor record = cursor_over(job->record.at, job->record.left, inflater->swapped);
	uint32_t type = cursor_u32(&record);

	if (type != RECORD_COMPRESSED && type != RECORD_COMPRESSED2)
		return;
	cursor_u32(&record);
	job->compressed = cursor_span(&record, type == RECORD_COMPRESSED2 ? cursor_u64(&record) : cursor_left(&record));
	if (record.overrun) {
		job->failure = "its bytes overrun the record";
		return;
	}
	if (ZSTD_findFrameCompressedSize(job->compressed.bytes, job->compressed.size) != job->compressed.size)
		inflater->serial = true;
	job->independent = !inflater->serial;
	job->chunks = g_async_queue_new();
	inflater->compressed_jobs++;
	g_thread_pool_push(job->independent ? inflater->parallel_pool : inflater->serial_pool, job, NULL);
}

/* A record that is not whole stays in the source's window, where the reader finds it once the jobs have run out. */
static void read_ahead(struct inflater *inflater)
{
	struct source *source = inflater->source;

	while (inflater->compressed_jobs <= 2 * DECODERS_MAX && inflater->jobs.length < JOBS_AHEAD_MAX &&
	       !inflater->read_failure) {
		size_t extent = source_fill_record(source, inflater->swapped, &inflater->read_failure);

		if (!extent)
			return;

		struct job *job = g_new0(struct job, 1);

		job->record = source->window;
		job->record.owner = g_bytes_ref(source->window.owner);
		job->record.left = extent;
		window_skip(&source->window, extent);
		g_queue_push_tail(&inflater->jobs, job);
		submit(inflater, job);
	}
}

static void show_chunk(struct inflater *inflater, struct chunk *chunk, uint64_t offset)
{
	GByteArray *carry = inflater->carry;
	uint8_t *start = chunk->bytes + CARRY_ROOM - carry->len;
	size_t size = carry->len + chunk->size;
	GBytes *owner;

	if (carry->len)
		memcpy(start, carry->data, carry->len);
	g_byte_array_set_size(carry, 0);
	if (size < SMALL_OUTPUT) {
		owner = g_bytes_new(start, size);
		chunk_release(chunk);
	} else {
		owner = g_bytes_new_with_free_func(start, size, chunk_release, chunk);
	}
	inflater->window = (struct window){ owner, cursor_over_bytes(owner, false).at, size, offset, true };
}

bool inflater_fill(struct inflater *inflater, GError **error)
{
	struct window *window = &inflater->window;

	if (window->left > RECORD_MAX_SIZE)
		return fail(error, "a compressed record holds one of a kind that is never compressed");
	g_byte_array_append(inflater->carry, window->at ?: (const void *)"", window->left);
	g_clear_pointer(&window->owner, g_bytes_unref);
	window->left = 0;
	for (struct job *job; read_ahead(inflater), (job = g_queue_peek_head(&inflater->jobs));) {
		if (!job->handed_on) {
			job->handed_on = true;
			*window = job->record;
			g_bytes_ref(window->owner);
			return true;
		}

		void *item = job->chunks ? g_async_queue_pop(job->chunks) : job;

		if (item != job) {
			show_chunk(inflater, item, job->record.offset);
			return true;
		}
		if (job->failure) {
			window->offset = job->record.offset;
			return fail(error, "cannot decompress the record: %s", job->failure);
		}
		inflater->compressed_jobs -= job->chunks != NULL;
		job_free(g_queue_pop_head(&inflater->jobs));
	}
	if (inflater->read_failure)
		g_propagate_error(error, g_steal_pointer(&inflater->read_failure));
	else if (inflater->carry->len && !inflater->source->window.left)
		fail(error, "the compressed data ends in the middle of a record");
	return false;
}
