#include "format/walk.h"

#include "format/error.h"
#include "format/file_layout.h"
#include "format/inflater.h"

#include <inttypes.h>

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

static void part_free(void *pointer)
{
	struct part *part = pointer;

	inflater_destroy(part->inflater);
	source_deinit(&part->source);
	g_free(part->name);
	g_free(part);
}

struct source *walk_add_part(struct walk *walk, const char *name)
{
	struct part *part = g_new0(struct part, 1);

	part->name = g_strdup(name);
	part->source.fd = -1;
	g_ptr_array_add(walk->parts, part);
	walk->part = walk->parts->pdata[0];
	walk->status.name = walk->part->name;
	return &part->source;
}

struct walk *walk_create(const struct reader_opts *opts)
{
	struct walk *walk = g_new0(struct walk, 1);

	if (opts)
		walk->opts = *opts;
	walk->header = walk->preamble.header = header_create();
	walk->order = order_create(walk->header);
	walk->parts = g_ptr_array_new_with_free_func(part_free);
	return walk;
}

void walk_destroy(struct walk *walk)
{
	if (!walk)
		return;
	order_destroy(walk->order);
	g_ptr_array_unref(walk->parts);
	preamble_deinit(&walk->preamble);
	header_destroy(walk->header);
	g_clear_error(&walk->feature_damage);
	g_clear_error(&walk->status.damage);
	g_free(walk);
}

static struct window *window_of(struct part *part)
{
	return part->inflater ? inflater_window(part->inflater) : &part->source.window;
}

/* The parts of a directory are read side by side, so that their records can leave as they arrive. */
static void choose_part(struct walk *walk)
{
	walk->part = NULL;
	for (size_t i = 0; i < walk->parts->len; i++) {
		struct part *part = walk->parts->pdata[i];

		if (!part->ended && (!walk->part || part->reached_time < walk->part->reached_time))
			walk->part = part;
	}
	if (walk->part)
		return;
	order_flush(walk->order);
	if (!walk->header_is_shared)
		preamble_settle(&walk->preamble);
	if (!walk->status.damage)
		walk->status.damage = g_steal_pointer(&walk->feature_damage);
}

GError *damage_at(const char *name, uint64_t offset, const char *cause)
{
	return g_error_new(PROFILER_ERROR, 0, "'%s': offset 0x%" PRIx64 ": %s", name, offset, cause);
}

/* @cause is NULL where the part simply ends. */
static void end_part(struct walk *walk, uint64_t offset, const char *cause)
{
	/* What a killed recorder left ends wherever it happened to be. */
	if (cause && !walk->status.unfinished && !walk->status.damage)
		walk->status.damage = damage_at(walk->part->name, offset, cause);
	walk->part->ended = true;
	choose_part(walk);
}

/* A checkpoint of ours ends with the head of a note, whose body is the feature table: see format/writer.c. */
static bool is_checkpoint(const struct walk *walk, const struct window *rest)
{
	struct cursor head = cursor_over(rest->at, rest->left, walk->header->swapped);
	uint32_t type = cursor_u32(&head);

	cursor_u32(&head);
	return type == RECORD_EVENT_UPDATE && cursor_u64(&head) == NOTE_PADDING && !walk->status.is_pipe;
}

static void end_source(struct walk *walk)
{
	const struct source *source = &walk->part->source;
	const struct window *rest = &source->window;
	bool cut = walk->part == walk->parts->pdata[0] &&
		   source->end_offset - MIN(source->end_offset, walk->status.data_offset) < walk->status.data_size;
	const char *cause = rest->left ? "the record runs past the end of the data" : NULL;

	if (rest->left >= RECORD_HEADER_SIZE &&
	    record_extent(rest->at, rest->left, walk->header->swapped) < RECORD_HEADER_SIZE)
		cause = "the record is shorter than a record's header";
	else if (cut)
		cause = "the file ends before its header says it does";
	else if (is_checkpoint(walk, rest))
		walk->status.unfinished = true;
	end_part(walk, rest->offset, cause);
}

static void end_round(struct walk *walk)
{
	order_end_round(walk->order);
	walk->round_size = walk->held_size = 0;
}

/* Bring more bytes into the window, or end the part. */
static void refill(struct walk *walk)
{
	struct part *part = walk->part;
	g_autoptr(GError) failure = NULL;

	if (walk->round_size > RESIDENT_ROUND_SIZE && !part->inflater)
		source_drop_pages(&part->source);
	if (part->inflater ? !inflater_fill(part->inflater, &failure)
			   : !source_fill_record(&part->source, walk->header->swapped, &failure)) {
		if (failure)
			end_part(walk, window_of(part)->offset, failure->message);
		else
			end_source(walk);
	}
	if (walk->held_size > HELD_ROUND_SIZE)
		end_round(walk);
}

static void count_read(struct walk *walk, const struct window *window, size_t size)
{
	walk->round_size += size;
	if (window->inflated || !walk->part->source.whole)
		walk->held_size += size;
	if (!window->inflated)
		walk->status.bytes_read += size;
}

/* Without the trailers, only samples have a time, and the file's own order is the best there is. */
static bool is_ordered(const struct walk *walk)
{
	return !walk->opts.file_order && walk->header->events->len && header_event(walk->header, 0)->attr.sample_id_all;
}

/* Queue the kernel's records that the window starts with. False if there are none. */
static bool queue_records(struct walk *walk, struct window *window)
{
	struct window before = *window;
	struct record first;

	order_push_window(walk->order, window);
	if (window->left == before.left)
		return false;
	count_read(walk, window, before.left - window->left);
	if (walk->parts->len > 1 && record_view(walk->header, before.at, before.left, &first)) {
		walk->part->reached_time = MAX(walk->part->reached_time, first.time);
		choose_part(walk);
	}
	return true;
}

/* In the file's own order, one of the kernel's records needs no more than this. False if there is none. */
static inline bool take_kernel_record(struct walk *walk, struct window *window)
{
	struct record *record = &walk->record;

	if (!record_view_quickly(walk->header, window->at, window->left, record) || !record->event)
		return false;
	record->offset = window->offset;
	record->owner = window->owner;
	count_read(walk, window, record->size);
	window_skip(window, record->size);
	return true;
}

/* Take one record that is not to be queued from the window. True if the caller is to see it. */
static bool take_record(struct walk *walk, struct window *window, size_t extent)
{
	struct record *record = &walk->record;
	bool known = record_view(walk->header, window->at, extent, record);
	bool compressed = record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2;

	record->offset = window->offset;
	record->owner = window->owner;
	if (compressed && !walk->part->inflater) {
		walk->part->inflater = inflater_create(&walk->part->source, walk->header->swapped);
		return false;
	}
	if (compressed && window->inflated) {
		end_part(walk, record->offset, "a compressed record holds another");
		return false;
	}
	if (known && preamble_has_type(record->type) && !walk->header_is_shared &&
	    (window->inflated || record->offset >= walk->applied_offset) &&
	    !preamble_apply(&walk->preamble, record, extent)) {
		end_part(walk, record->offset, "the record that describes the recording is too short for its fields");
		return false;
	}
	count_read(walk, window, extent);
	window_skip(window, extent);
	walk->status.unknown_records += !known;
	if (record->type == RECORD_AUXTRACE)
		walk->status.aux_bytes += extent - record->size;
	if (record->type == RECORD_FINISHED_ROUND && walk->parts->len == 1)
		end_round(walk);
	return known;
}

/* Make one step through the input. True if that left a record for the caller in walk->record. */
static bool advance(struct walk *walk)
{
	struct window *window = window_of(walk->part);

	if (window->left && is_ordered(walk) && queue_records(walk, window))
		return false;
	if (take_kernel_record(walk, window))
		return true;

	uint64_t extent = window->left < RECORD_HEADER_SIZE
				  ? UINT64_MAX
				  : record_extent(window->at, window->left, walk->header->swapped);

	if (extent < RECORD_HEADER_SIZE)
		end_part(walk, window->offset, "the record is shorter than a record's header");
	else if (extent > window->left)
		refill(walk);
	else
		return take_record(walk, window, extent);
	return false;
}

const struct record *walk_on(struct walk *walk)
{
	const struct record *record = NULL;

	while (!record && walk->part)
		record = advance(walk) ? &walk->record : order_pop(walk->order);
	return record;
}

static bool describes_recording(const struct walk *walk, uint32_t type)
{
	/* Hardware trace data and compressed records may come at any time, and so end what a pipe says first. */
	return type >= RECORD_FIRST_TOOL_TYPE && type != RECORD_AUXTRACE && type != RECORD_COMPRESSED &&
	       type != RECORD_COMPRESSED2 && type != RECORD_FINISHED_INIT &&
	       (type != RECORD_FINISHED_ROUND || !walk->header->events->len);
}

/*
 * Apply the records ahead that describe the recording, without consuming them: those that it starts with, or @all.
 * They are not applied again when their turn comes.
 */
static bool look_ahead(struct walk *walk, bool all, GError **error)
{
	struct source *source = &walk->part->source;
	struct window ahead = { .offset = source->window.offset };
	GError *failure = NULL;
	struct record record;

	for (size_t extent; (extent = source_peek_record(source, &ahead, walk->header->swapped, &failure));
	     window_skip(&ahead, extent)) {
		bool known = record_view(walk->header, ahead.at, extent, &record);

		if (!all && walk->header->events->len && !describes_recording(walk, record.type))
			break;
		if (ahead.offset < walk->applied_offset)
			continue;
		if (known && preamble_has_type(record.type) && !preamble_apply(&walk->preamble, &record, extent))
			break;
		walk->applied_offset = ahead.offset + extent;
	}
	if (source->whole)
		source->window.left = 0; /* it has grown over all that was looked at */
	if (failure)
		g_propagate_error(error, failure);
	return !failure;
}

static bool start_pipe(struct walk *walk, GError **error)
{
	struct source *source = &walk->part->source;

	window_skip(&source->window, PIPE_HEADER_SIZE);
	walk->status.data_offset = PIPE_HEADER_SIZE;
	if (!look_ahead(walk, false, error))
		return false;
	if (!walk->header->events->len)
		return fail(error, "offset 0x%" PRIx64 ": the pipe ends, or is damaged, before its first event",
			    MAX(walk->applied_offset, PIPE_HEADER_SIZE));
	if (!walk->preamble.features_follow || (!source->whole && !walk->opts.await_features))
		return true;
	if ((!source->whole && !source_spool(source, error)) || !look_ahead(walk, true, error))
		return false;
	preamble_settle(&walk->preamble);
	return true;
}

static bool start_file(struct walk *walk, GError **error)
{
	struct source *source = &walk->part->source;
	struct file_layout layout;

	/* The file form needs seeking, so one that arrives through a pipe is kept first. */
	if ((!source->whole && !source_spool(source, error)) ||
	    !file_layout_read(source->whole, walk->header, &layout, error))
		return false;
	walk->status.data_offset = layout.data.offset;
	walk->status.data_size = layout.data.size;
	walk->status.unfinished = !layout.data.size;
	if (layout.damage)
		g_propagate_prefixed_error(&walk->feature_damage, layout.damage, "'%s': ", walk->status.name);
	source_select(source, layout.data.offset, layout.data.size ?: UINT64_MAX);
	/* simpleperf starts with records that describe the recording, as a pipe does. */
	return look_ahead(walk, false, error);
}

bool walk_start(struct walk *walk, GError **error)
{
	struct source *source = &walk->part->source;
	GError *failure = NULL;

	if (!source_fill(source, PIPE_HEADER_SIZE, &failure) && failure) {
		g_propagate_error(error, failure);
		return false;
	}
	return file_layout_identify((struct span){ source->window.at, source->window.left }, walk->header,
				    &walk->status.is_pipe, error) &&
	       (walk->status.is_pipe ? start_pipe(walk, error) : start_file(walk, error));
}
