/*
 * A file is laid out as
 *
 *	header | ids | attrs | first features | records ... | table | later features
 *
 * perf finds the feature table right behind the records, where the next records will go. So a checkpoint ends the
 * records with the head of a padding note, and puts the table in that note's body:
 *
 *	records | note head | table | more records | note head | table
 *	                    ^ the data ends here at first       ^ and then here
 *
 * Nothing that a reader may be using is ever overwritten, and one write of the header moves from one state to the next.
 */
#include "format/writer.h"

#include "format/descriptor.h"
#include "format/error.h"
#include "format/features.h"
#include "format/file_layout.h"
#include "format/preamble.h"
#include "format/put.h"

#include <zstd.h>

/* Records are written, and a file moves to a new checkpoint, once this many wait. */
#define BATCH_SIZE (256 << 10)
/* perf sets this much memory aside for each compressed record, and loses what expands beyond it. */
#define FRAME_INPUT_MAX (256 << 10)
#define COMPRESSION_ZSTD 1
/* Room for any table, so that features can be added to a finished file without moving those it has. */
#define TABLE_ROOM (FEATURE_COUNT * SECTION_SIZE)

struct stored_feature {
	GBytes *payload;
	uint64_t offset; /* 0 until it has a lasting place */
};

struct writer {
	int fd;
	const struct header *header;
	struct writer_opts opts;
	ZSTD_CCtx *compressor;
	GByteArray *batch; /* records that wait to be compressed */
	GByteArray *out;   /* bytes that wait to be written at `end` */
	uint64_t end;
	struct file_section attrs, data;
	struct stored_feature features[FEATURE_COUNT];
	bool round_has_records, changed, finished;
	GError *failure;
};

static void write_at(struct writer *writer, uint64_t offset, const void *bytes, size_t size)
{
	if (writer->failure)
		return;
	if ((!writer->opts.pipe && lseek(writer->fd, offset, SEEK_SET) < 0) || !write_all(writer->fd, bytes, size))
		fail_errno(&writer->failure, "cannot write the recording");
}

static void write_out(struct writer *writer)
{
	write_at(writer, writer->end, writer->out->data, writer->out->len);
	writer->end += writer->out->len;
	g_byte_array_set_size(writer->out, 0);
}

static bool succeeded(const struct writer *writer, GError **error)
{
	if (writer->failure)
		g_propagate_error(error, g_error_copy(writer->failure));
	return !writer->failure;
}

/* Each record is one whole frame, which lets a reader decode them in parallel. */
static void compress_batch(struct writer *writer)
{
	GByteArray *out = writer->out;

	for (size_t done = 0, size = FRAME_INPUT_MAX; done < writer->batch->len;) {
		size_t start = record_begin(out, RECORD_COMPRESSED, 0), room = RECORD_MAX_SIZE - RECORD_HEADER_SIZE;

		size = MIN(size, writer->batch->len - done);
		g_byte_array_set_size(out, out->len + room);

		size_t packed = ZSTD_compressCCtx(writer->compressor, out->data + start + RECORD_HEADER_SIZE, room,
						  writer->batch->data + done, size, writer->opts.zstd_level);

		if (!ZSTD_isError(packed)) {
			record_set_size(out, start, RECORD_HEADER_SIZE + packed);
			g_byte_array_set_size(out, start + RECORD_HEADER_SIZE + packed);
			done += size;
			continue;
		}
		g_byte_array_set_size(out, start);
		if (ZSTD_compressBound(size) <= room) {
			if (!writer->failure)
				fail(&writer->failure, "cannot compress the recording: %s", ZSTD_getErrorName(packed));
			break;
		}
		size /= 2;
	}
	g_byte_array_set_size(writer->batch, 0);
}

static void put_section(GByteArray *out, struct file_section section)
{
	put_u64(out, section.offset);
	put_u64(out, section.size);
}

static void put_payload(GByteArray *out, GBytes *payload)
{
	size_t size = g_bytes_get_size(payload);

	put_bytes(out, g_bytes_get_data(payload, NULL), size);
	put_zeros(out, round_up(size, 8) - size);
}

static void write_header(struct writer *writer, const uint64_t bitmap[static FEATURE_COUNT / 64])
{
	g_autoptr(GByteArray) head = g_byte_array_new();

	put_u64(head, FILE_MAGIC);
	put_u64(head, FILE_HEADER_SIZE);
	put_u64(head, writer->attrs.size / writer->header->events->len);
	put_section(head, writer->attrs);
	put_section(head, writer->data);
	put_section(head, (struct file_section){ 0 });
	put_bytes(head, bitmap, FEATURE_COUNT / 8);
	write_at(writer, 0, head->data, head->len);
}

/* The table of the features that have a place, and of those whose bit is already set, which go from @next on. */
static void put_table(const struct writer *writer, GByteArray *table, uint64_t bitmap[static FEATURE_COUNT / 64],
		      uint64_t next)
{
	for (size_t i = 0; i < FEATURE_COUNT; i++) {
		const struct stored_feature *feature = &writer->features[i];

		if (!feature->offset && !(bitmap[i / 64] >> i % 64 & 1))
			continue;
		bitmap[i / 64] |= UINT64_C(1) << i % 64;
		put_section(table,
			    (struct file_section){ feature->offset ?: next, g_bytes_get_size(feature->payload) });
		next += feature->offset ? 0 : round_up(g_bytes_get_size(feature->payload), 8);
	}
}

static void write_checkpoint(struct writer *writer)
{
	g_autoptr(GByteArray) later = g_byte_array_new();
	uint64_t bitmap[FEATURE_COUNT / 64] = { 0 };
	size_t table_size = 0;

	for (size_t i = 0; i < FEATURE_COUNT; i++) {
		const struct stored_feature *feature = &writer->features[i];

		if (feature->payload && !feature->offset &&
		    TABLE_ROOM + later->len + g_bytes_get_size(feature->payload) <= NOTE_MAX_SIZE) {
			put_payload(later, feature->payload);
			bitmap[i / 64] |= UINT64_C(1) << i % 64;
			table_size += SECTION_SIZE;
		}
		table_size += feature->offset ? SECTION_SIZE : 0;
	}

	size_t start = note_begin(writer->out, writer->header, NOTE_PADDING, table_size + later->len);
	uint64_t table_offset = writer->end + writer->out->len;

	put_table(writer, writer->out, bitmap, table_offset + table_size);
	put_bytes(writer->out, later->data, later->len);
	record_end(writer->out, start, NULL);
	write_out(writer);
	writer->data.size = table_offset - writer->data.offset;
	write_header(writer, bitmap);
}

static void flush(struct writer *writer)
{
	compress_batch(writer);
	if (writer->opts.pipe)
		write_out(writer);
	else
		write_checkpoint(writer);
	writer->changed = false;
}

static GBytes *make_compression_feature(int level)
{
	GByteArray *payload = g_byte_array_new();

	put_u32(payload, 0); /* the version */
	put_u32(payload, COMPRESSION_ZSTD);
	put_u32(payload, level);
	put_u32(payload, 1); /* the ratio, which is only shown, and not known yet */
	put_u32(payload, FRAME_INPUT_MAX);
	return g_byte_array_free_to_bytes(payload);
}

static GBytes *first_payload(const struct writer *writer, enum feature feature)
{
	GBytes *given = writer->header->features[feature];

	if (feature == FEATURE_EVENT_DESC)
		return feature_make_event_desc(writer->header);
	if (feature == FEATURE_GROUP_DESC)
		return feature_make_group_desc(writer->header);
	if (feature == FEATURE_COMPRESSED)
		return writer->opts.zstd_level ? make_compression_feature(writer->opts.zstd_level) : NULL;
	return given ? g_bytes_ref(given) : NULL;
}

static void start_pipe(struct writer *writer)
{
	put_u64(writer->out, FILE_MAGIC);
	put_u64(writer->out, PIPE_HEADER_SIZE);
	if (!preamble_put_events(writer->out, writer->header))
		fail(&writer->failure,
		     "an event has more descriptors than the pipe format can list; record into a file");
	for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
		g_autoptr(GBytes) payload = first_payload(writer, feature);

		if (payload)
			preamble_put_feature(writer->out, writer->header, feature, payload);
	}
	if (writer->opts.features_follow)
		note_encode(writer->out, writer->header, NOTE_FEATURES_FOLLOW, NULL, 0);
}

static void start_file(struct writer *writer)
{
	g_autoptr(GByteArray) attrs = g_byte_array_new();
	uint32_t attr_size = header_attr_size(writer->header);
	GByteArray *out = writer->out;

	put_zeros(out, FILE_HEADER_SIZE);
	for (size_t i = 0; i < writer->header->events->len; i++) {
		const struct event *event = header_event(writer->header, i);
		struct file_section ids = { out->len, event->ids->len * sizeof(uint64_t) };

		feature_put_attr(attrs, event, attr_size);
		put_section(attrs, ids);
		put_bytes(out, event->ids->data, ids.size);
	}
	writer->attrs = (struct file_section){ out->len, attrs->len };
	put_bytes(out, attrs->data, attrs->len);
	for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
		GBytes *payload = first_payload(writer, feature);

		if (payload) {
			writer->features[feature] = (struct stored_feature){ payload, out->len };
			put_payload(out, payload);
		}
	}
	writer->data.offset = out->len;
}

struct writer *writer_create(int fd, const struct header *header, const struct writer_opts *opts, GError **error)
{
	OWNED(writer) writer = g_new(struct writer, 1);

	*writer = (struct writer){
		fd, header, *opts, opts->zstd_level ? ZSTD_createCCtx() : NULL, g_byte_array_new(), g_byte_array_new()
	};
	if (opts->pipe)
		start_pipe(writer);
	else
		start_file(writer);
	flush(writer);
	return succeeded(writer, error) ? g_steal_pointer(&writer) : NULL;
}

void writer_destroy(struct writer *writer)
{
	if (!writer)
		return;
	for (size_t i = 0; i < FEATURE_COUNT; i++)
		g_bytes_unref(writer->features[i].payload);
	ZSTD_freeCCtx(writer->compressor);
	g_byte_array_unref(writer->batch);
	g_byte_array_unref(writer->out);
	g_clear_error(&writer->failure);
	g_free(writer);
}

void writer_add(struct writer *writer, const void *records, size_t size)
{
	GByteArray *waiting = writer->compressor ? writer->batch : writer->out;

	g_assert(!writer->finished);
	if (waiting->len && waiting->len + size > BATCH_SIZE)
		flush(writer);
	put_bytes(waiting, records, size);
	writer->round_has_records = writer->changed = true;
}

void writer_end_round(struct writer *writer)
{
	const struct perf_event_header marker = { .type = RECORD_FINISHED_ROUND, .size = sizeof(marker) };

	if (writer->round_has_records)
		writer_add(writer, &marker, sizeof(marker));
	writer->round_has_records = false;
}

void writer_set_feature(struct writer *writer, enum feature feature, GBytes *payload)
{
	if (writer->opts.pipe) {
		compress_batch(writer);
		preamble_put_feature(writer->out, writer->header, feature, payload);
	}
	g_bytes_unref(writer->features[feature].payload);
	writer->features[feature] = (struct stored_feature){ payload };
	writer->changed = true;
}

bool writer_checkpoint(struct writer *writer, GError **error)
{
	if (writer->changed && !writer->finished)
		flush(writer);
	return succeeded(writer, error);
}

static void finish_file(struct writer *writer)
{
	g_autoptr(GByteArray) table = g_byte_array_new();
	uint64_t bitmap[FEATURE_COUNT / 64] = { 0 };

	if (!writer->finished) {
		/* A checkpoint first, so that a disk without room for the features still keeps every record. */
		if (writer->changed)
			flush(writer);
		writer->data.size = writer->end - writer->data.offset;
		put_zeros(writer->out, TABLE_ROOM);
	}
	for (size_t i = 0; i < FEATURE_COUNT; i++) {
		struct stored_feature *feature = &writer->features[i];

		if (feature->payload && !feature->offset) {
			feature->offset = writer->end + writer->out->len;
			put_payload(writer->out, feature->payload);
		}
	}
	write_out(writer);
	put_table(writer, table, bitmap, 0);
	write_at(writer, writer->data.offset + writer->data.size, table->data, table->len);
	write_header(writer, bitmap);
}

bool writer_finish(struct writer *writer, GError **error)
{
	if (writer->opts.pipe)
		flush(writer);
	else
		finish_file(writer);
	writer->finished = true;
	return succeeded(writer, error);
}

uint64_t writer_size(const struct writer *writer)
{
	return writer->end + writer->out->len + writer->batch->len;
}
