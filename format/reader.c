#include "format/reader.h"

#include "format/descriptor.h"
#include "format/error.h"
#include "format/file_layout.h"
#include "format/inflater.h"
#include "format/preamble.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

/* Past this much of a round, a mapped file's pages are given back while their records wait. */
#define RESIDENT_ROUND_SIZE (2 << 20)
/* Records that exist only in memory make a round at this size, marked or not. The kernel's rings hold far less. */
#define HELD_ROUND_SIZE (512 << 20)

/* One file of records. A directory has several. */
struct part {
	char *name;
	struct source source;
	struct inflater *inflater; /* from its first compressed record on */
	uint64_t reached_time;
	bool ended;
};

struct reader {
	struct reader_opts opts;
	struct header *header;
	struct preamble preamble;
	struct order *order;
	GPtrArray *parts;
	struct part *part; /* the one being read; NULL at the end */
	struct record record;
	uint64_t round_size, held_size;
	uint64_t applied_offset; /* the records before this have been applied to the header already */
	GError *feature_damage;
	struct reader_status status;
};

static void part_free(void *pointer)
{
	struct part *part = pointer;

	inflater_destroy(part->inflater);
	source_deinit(&part->source);
	g_free(part->name);
	g_free(part);
}

static struct part *add_part(struct reader *reader, const char *name)
{
	struct part *part = g_new0(struct part, 1);

	part->name = g_strdup(name);
	part->source.fd = -1;
	g_ptr_array_add(reader->parts, part);
	return part;
}

static struct reader *reader_create(const char *name, const struct reader_opts *opts)
{
	struct reader *reader = g_new0(struct reader, 1);

	if (opts)
		reader->opts = *opts;
	reader->header = reader->preamble.header = header_create();
	reader->order = order_create(reader->header);
	reader->parts = g_ptr_array_new_with_free_func(part_free);
	reader->part = add_part(reader, name);
	reader->status.name = reader->part->name;
	return reader;
}

void reader_destroy(struct reader *reader)
{
	if (!reader)
		return;
	order_destroy(reader->order);
	g_ptr_array_unref(reader->parts);
	preamble_deinit(&reader->preamble);
	header_destroy(reader->header);
	g_clear_error(&reader->feature_damage);
	g_clear_error(&reader->status.damage);
	g_free(reader);
}

const struct header *reader_header(const struct reader *reader)
{
	return reader->header;
}

const struct reader_status *reader_status(const struct reader *reader)
{
	return &reader->status;
}

static struct window *window_of(struct part *part)
{
	return part->inflater ? inflater_window(part->inflater) : &part->source.window;
}

/* The parts of a directory are read side by side, so that their records can leave as they arrive. */
static void choose_part(struct reader *reader)
{
	reader->part = NULL;
	for (size_t i = 0; i < reader->parts->len; i++) {
		struct part *part = reader->parts->pdata[i];

		if (!part->ended && (!reader->part || part->reached_time < reader->part->reached_time))
			reader->part = part;
	}
	if (reader->part)
		return;
	order_flush(reader->order);
	preamble_settle(&reader->preamble);
	if (!reader->status.damage)
		reader->status.damage = g_steal_pointer(&reader->feature_damage);
}

static void note_damage(struct reader *reader, const char *name, uint64_t offset, const char *cause)
{
	if (!reader->status.damage)
		fail(&reader->status.damage, "'%s': offset 0x%" PRIx64 ": %s", name, offset, cause);
}

/* @cause is NULL where the part simply ends. */
static void end_part(struct reader *reader, uint64_t offset, const char *cause)
{
	/* What a killed recorder left ends wherever it happened to be. */
	if (cause && !reader->status.unfinished)
		note_damage(reader, reader->part->name, offset, cause);
	reader->part->ended = true;
	choose_part(reader);
}

void reader_reject(struct reader *reader, const struct record *record)
{
	g_autofree char *cause = g_strdup_printf("the %s record is too short for its fields",
						 record_type_name(record->type) ?: "unknown");

	g_clear_error(&reader->status.damage);
	note_damage(reader, reader->status.name, record->offset, cause);
	reader->part = NULL;
	order_destroy(reader->order);
	reader->order = order_create(reader->header);
}

/* A checkpoint of ours ends with the head of a note, whose body is the feature table: see format/writer.c. */
static bool is_checkpoint(const struct reader *reader, const struct window *rest)
{
	struct cursor head = cursor_over(rest->at, rest->left, reader->header->swapped);
	uint32_t type = cursor_u32(&head);

	cursor_u32(&head);
	return type == RECORD_EVENT_UPDATE && cursor_u64(&head) == NOTE_PADDING && !reader->status.is_pipe;
}

static void end_source(struct reader *reader)
{
	const struct source *source = &reader->part->source;
	const struct window *rest = &source->window;
	bool cut = reader->part == reader->parts->pdata[0] &&
		   source->end_offset - MIN(source->end_offset, reader->status.data_offset) < reader->status.data_size;
	const char *cause = rest->left ? "the record runs past the end of the data" : NULL;

	if (rest->left >= RECORD_HEADER_SIZE &&
	    record_extent(rest->at, rest->left, reader->header->swapped) < RECORD_HEADER_SIZE)
		cause = "the record is shorter than a record's header";
	else if (cut)
		cause = "the file ends before its header says it does";
	else if (is_checkpoint(reader, rest))
		reader->status.unfinished = true;
	end_part(reader, rest->offset, cause);
}

static void end_round(struct reader *reader)
{
	order_end_round(reader->order);
	reader->round_size = reader->held_size = 0;
}

/* Bring more bytes into the window, or end the part. */
static void refill(struct reader *reader)
{
	struct part *part = reader->part;
	g_autoptr(GError) failure = NULL;

	if (reader->round_size > RESIDENT_ROUND_SIZE && !part->inflater)
		source_drop_pages(&part->source);
	if (part->inflater ? !inflater_fill(part->inflater, &failure)
			   : !source_fill_record(&part->source, reader->header->swapped, &failure)) {
		if (failure)
			end_part(reader, window_of(part)->offset, failure->message);
		else
			end_source(reader);
	}
	if (reader->held_size > HELD_ROUND_SIZE)
		end_round(reader);
}

static void count_read(struct reader *reader, const struct window *window, size_t size)
{
	reader->round_size += size;
	if (window->inflated || !reader->part->source.whole)
		reader->held_size += size;
	if (!window->inflated)
		reader->status.bytes_read += size;
}

/* Without the trailers, only samples have a time, and the file's own order is the best there is. */
static bool is_ordered(const struct reader *reader)
{
	return !reader->opts.file_order && reader->header->events->len &&
	       header_event(reader->header, 0)->attr.sample_id_all;
}

/* Queue the kernel's records that the window starts with. False if there are none. */
static bool queue_records(struct reader *reader, struct window *window)
{
	struct window before = *window;
	struct record first;

	order_push_window(reader->order, window);
	if (window->left == before.left)
		return false;
	count_read(reader, window, before.left - window->left);
	if (reader->parts->len > 1 && record_view(reader->header, before.at, before.left, &first)) {
		reader->part->reached_time = MAX(reader->part->reached_time, first.time);
		choose_part(reader);
	}
	return true;
}

/* Take one record that is not to be queued from the window. True if the caller is to see it. */
static bool take_record(struct reader *reader, struct window *window, size_t extent)
{
	struct record *record = &reader->record;
	bool known = record_view(reader->header, window->at, extent, record);
	bool compressed = record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2;

	record->offset = window->offset;
	if (compressed && !reader->part->inflater) {
		reader->part->inflater = inflater_create(&reader->part->source, reader->header->swapped);
		return false;
	}
	if (compressed && window->inflated) {
		end_part(reader, record->offset, "a compressed record holds another");
		return false;
	}
	if (known && preamble_has_type(record->type) &&
	    (window->inflated || record->offset >= reader->applied_offset) &&
	    !preamble_apply(&reader->preamble, record, extent)) {
		end_part(reader, record->offset, "the record that describes the recording is too short for its fields");
		return false;
	}
	count_read(reader, window, extent);
	window_skip(window, extent);
	reader->status.unknown_records += !known;
	if (record->type == RECORD_AUXTRACE)
		reader->status.aux_bytes += extent - record->size;
	if (record->type == RECORD_FINISHED_ROUND && reader->parts->len == 1)
		end_round(reader);
	return known;
}

/* Make one step through the input. True if that left a record for the caller in reader->record. */
static bool advance(struct reader *reader)
{
	struct window *window = window_of(reader->part);

	if (window->left && is_ordered(reader) && queue_records(reader, window))
		return false;

	uint64_t extent = window->left < RECORD_HEADER_SIZE
				  ? UINT64_MAX
				  : record_extent(window->at, window->left, reader->header->swapped);

	if (extent < RECORD_HEADER_SIZE)
		end_part(reader, window->offset, "the record is shorter than a record's header");
	else if (extent > window->left)
		refill(reader);
	else
		return take_record(reader, window, extent);
	return false;
}

G_GNUC_NO_INLINE static const struct record *read_on(struct reader *reader)
{
	const struct record *record = NULL;

	while (!record && reader->part)
		record = advance(reader) ? &reader->record : order_pop(reader->order);
	return record;
}

const struct record *reader_next(struct reader *reader)
{
	const struct record *record = order_pop(reader->order) ?: read_on(reader);

	if (!record)
		return NULL;
	if (record->type == PERF_RECORD_SAMPLE || record_type_name(record->type))
		reader->status.counts[record->type]++;
	else if (!preamble_has_type(record->type))
		reader->status.unknown_records++;
	return record;
}

static bool describes_recording(const struct reader *reader, uint32_t type)
{
	/* Hardware trace data and compressed records may come at any time, and so end what a pipe says first. */
	return type >= RECORD_FIRST_TOOL_TYPE && type != RECORD_AUXTRACE && type != RECORD_COMPRESSED &&
	       type != RECORD_COMPRESSED2 && type != RECORD_FINISHED_INIT &&
	       (type != RECORD_FINISHED_ROUND || !reader->header->events->len);
}

/*
 * Apply the records ahead that describe the recording, without consuming them: those that it starts with, or @all.
 * They are not applied again when their turn comes.
 */
static bool look_ahead(struct reader *reader, bool all, GError **error)
{
	struct source *source = &reader->part->source;
	struct window ahead = { .offset = source->window.offset };
	GError *failure = NULL;
	struct record record;

	for (size_t extent; (extent = source_peek_record(source, &ahead, reader->header->swapped, &failure));
	     window_skip(&ahead, extent)) {
		bool known = record_view(reader->header, ahead.at, extent, &record);

		if (!all && reader->header->events->len && !describes_recording(reader, record.type))
			break;
		if (ahead.offset < reader->applied_offset)
			continue;
		if (known && preamble_has_type(record.type) && !preamble_apply(&reader->preamble, &record, extent))
			break;
		reader->applied_offset = ahead.offset + extent;
	}
	if (source->whole)
		source->window.left = 0; /* it has grown over all that was looked at */
	if (failure)
		g_propagate_error(error, failure);
	return !failure;
}

static bool start_pipe(struct reader *reader, GError **error)
{
	struct source *source = &reader->part->source;

	window_skip(&source->window, PIPE_HEADER_SIZE);
	reader->status.data_offset = PIPE_HEADER_SIZE;
	if (!look_ahead(reader, false, error))
		return false;
	if (!reader->header->events->len)
		return fail(error, "offset 0x%" PRIx64 ": the pipe ends, or is damaged, before its first event",
			    MAX(reader->applied_offset, PIPE_HEADER_SIZE));
	if (!reader->preamble.features_follow || (!source->whole && !reader->opts.await_features))
		return true;
	if ((!source->whole && !source_spool(source, error)) || !look_ahead(reader, true, error))
		return false;
	preamble_settle(&reader->preamble);
	return true;
}

static bool start_file(struct reader *reader, GError **error)
{
	struct source *source = &reader->part->source;
	struct file_layout layout;

	/* The file form needs seeking, so one that arrives through a pipe is kept first. */
	if ((!source->whole && !source_spool(source, error)) ||
	    !file_layout_read(source->whole, reader->header, &layout, error))
		return false;
	reader->status.data_offset = layout.data.offset;
	reader->status.data_size = layout.data.size;
	reader->status.unfinished = !layout.data.size;
	if (layout.damage)
		g_propagate_prefixed_error(&reader->feature_damage, layout.damage, "'%s': ", reader->status.name);
	source_select(source, layout.data.offset, layout.data.size ?: UINT64_MAX);
	/* simpleperf starts with records that describe the recording, as a pipe does. */
	return look_ahead(reader, false, error);
}

static struct reader *start(struct reader *created, GError **error)
{
	OWNED(reader) reader = created;
	struct source *source = &reader->part->source;
	GError *failure = NULL;

	source_fill(source, PIPE_HEADER_SIZE, &failure);
	if (!failure &&
	    file_layout_identify((struct span){ source->window.at, source->window.left }, reader->header,
				 &reader->status.is_pipe, &failure) &&
	    (reader->status.is_pipe ? start_pipe(reader, &failure) : start_file(reader, &failure)))
		return g_steal_pointer(&reader);
	g_propagate_prefixed_error(error, failure, "cannot read '%s': ", reader->status.name);
	return NULL;
}

struct reader *reader_open_bytes(GBytes *bytes, const char *name, const struct reader_opts *opts, GError **error)
{
	struct reader *reader = reader_create(name, opts);

	source_init_bytes(&reader->part->source, bytes);
	return start(reader, error);
}

struct reader *reader_open_fd(int fd, const char *name, const struct reader_opts *opts, GError **error)
{
	OWNED(reader) reader = reader_create(name, opts);

	if (source_init_fd(&reader->part->source, fd, error))
		return start(g_steal_pointer(&reader), error);
	g_prefix_error(error, "cannot read '%s': ", name);
	return NULL;
}

static struct reader *open_file(const char *path, const struct reader_opts *opts, GError **error)
{
	int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		return reader_open_fd(fd, path, opts, error);
	fail_errno(error, "cannot open '%s'", path);
	return NULL;
}

/* `data` has the header, and data.0, data.1 and so on have one thread's records each. */
static struct reader *open_directory(const char *path, const struct reader_opts *opts, GError **error)
{
	g_autofree char *first = g_build_filename(path, "data", NULL);
	OWNED(reader) reader = open_file(first, opts, error);

	for (unsigned index = 0; reader; index++) {
		g_autofree char *name = g_strdup_printf("%s.%u", first, index);
		int fd = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

		if (fd < 0 && errno == ENOENT)
			return g_steal_pointer(&reader);
		if (fd < 0) {
			fail_errno(error, "cannot open '%s'", name);
			break;
		}
		if (!source_init_fd(&add_part(reader, name)->source, fd, error))
			break;
	}
	return NULL;
}

struct reader *reader_open(const char *path, const struct reader_opts *opts, GError **error)
{
	return g_file_test(path, G_FILE_TEST_IS_DIR) ? open_directory(path, opts, error) : open_file(path, opts, error);
}
