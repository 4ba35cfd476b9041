#include "report/archive/copy.h"

#include "common/cli/message.h"
#include "common/cli/progress.h"
#include "common/unwind/rule_reader.h"
#include "format/features.h"
#include "format/preamble.h"
#include "format/put.h"
#include "report/archive/foreign.h"
#include "report/archive/lost_features.h"
#include "report/archive/new_file.h"

#define RECORDS_PER_ROUND 4096
#define COPY_ZSTD_LEVEL 3

struct copy {
	struct inputs *inputs;
	const struct copy_opts *opts;
	struct reader *reader;
	struct rewriter *rewriter;
	struct rewritten output;
	bool lacks_formats;
};

/* The rest describe the file around them, which the writer does its own way, or would stop perf. */
static bool is_copied(const struct record *record)
{
	struct note_record note;

	if (note_decode(record, &note))
		return note.kind != NOTE_PADDING && note.kind != NOTE_FEATURE_PART && note.kind != NOTE_FEATURES_FOLLOW;
	switch (record->type) {
	case RECORD_EVENT_UPDATE:
		return true;
	case RECORD_AUXTRACE:
	case RECORD_AUXTRACE_INFO:
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
	case RECORD_FINISHED_ROUND:
		return false;
	default:
		return record->type < RECORD_TYPE_COUNT && record_type_name(record->type) &&
		       !preamble_has_type(record->type);
	}
}

/* Old perfs and other recorders leave out the padding before a trailer, which newer perfs insist on. */
static bool copy_record(struct copy *copy, const struct record *record)
{
	size_t size = round_up(record->size, sizeof(uint64_t));

	if (size == record->size || size > RECORD_MAX_SIZE || record->swapped)
		return rewriter_add(copy->rewriter, record, false);

	const uint8_t *end = record->bytes + record->size;
	struct cursor body = record_body(record);
	const uint8_t *trailer =
		record->type == PERF_RECORD_SAMPLE ? end : record->bytes + RECORD_HEADER_SIZE + cursor_left(&body);
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	struct record padded = *record;

	put_bytes(bytes, record->bytes, trailer - record->bytes);
	put_zeros(bytes, size - record->size);
	put_bytes(bytes, trailer, end - trailer);
	record_set_size(bytes, 0, size);
	padded.bytes = bytes->data;
	padded.size = size;
	return rewriter_add(copy->rewriter, &padded, false);
}

static bool copy_records(struct copy *copy, GError **error)
{
	const struct reader_status *status = reader_status(copy->reader);
	const size_t event_count = rewriter_header(copy->rewriter)->events->len;
	struct progress progress = progress_begin("reading");
	const struct record *record;

	for (uint64_t count = 1; (record = reader_next(copy->reader)); count++) {
		if (record->event && record->event->index >= event_count)
			break;
		if (record->type == RECORD_ID_INDEX)
			copy->output.cpu_count = MAX(copy->output.cpu_count, lost_features_count_cpus(record));
		if (is_copied(record) && !copy_record(copy, record))
			reader_reject(copy->reader, record);
		if (count % RECORDS_PER_ROUND)
			continue;
		if (copy->output.writer)
			writer_end_round(copy->output.writer);
		progress_update(&progress, status->bytes_read, status->data_size);
	}
	progress_end(&progress);
	rewriter_flush(copy->rewriter);
	if (record)
		return fail(error, "'%s' adds an event after its first samples, which a file cannot", status->name);
	if (status->damage && !copy->output.samples)
		return fail(error, "%s", status->damage->message);
	if (status->damage)
		say("%s; the %" G_GUINT64_FORMAT " samples before that are whole", status->damage->message,
		    copy->output.samples);
	if (copy->lacks_formats)
		say("'%s' lacks the formats of its tracepoints, so their fields stay unknown", status->name);
	if (status->aux_bytes && copy->output.writer)
		say("the hardware trace data of '%s' is left out", status->name);
	return true;
}

static GBytes *name_hits(struct inputs *inputs, struct hits *hits)
{
	const GPtrArray *objects = hits_objects(hits);
	GByteArray *section = g_byte_array_new();

	for (size_t i = 0; i < objects->len; i++)
		symbolizer_prefetch(inputs->symbolizer, objects->pdata[i], DETAIL_LINES);
	for (size_t i = 0; i < objects->len; i++) {
		const struct object *object = objects->pdata[i];
		g_autoptr(GArray) taken = hits_take(hits, object);
		g_autoptr(GBytes) unit = embedded_unit_make(inputs->symbolizer, object, (struct hit *)taken->data,
							    taken->len, symbolizer_detail(inputs->symbolizer, object));

		if (unit)
			embedded_section_add(section, object, unit);
		else if (!inputs->opts->quiet)
			say("no names for %s: %s", object->name,
			    symbolizer_naming(inputs->symbolizer, object).explanation ?: "there are too many");
	}
	return g_byte_array_free_to_bytes(section);
}

static bool finish(struct copy *copy, GError **error)
{
	const struct header *read = reader_header(copy->reader);
	OWNED(header) final = header_for_rewriting(read, &(struct rewriter_opts){ 0 });
	struct writer *writer = copy->output.writer;

	if (copy->output.samples && !final->features[FEATURE_SAMPLE_TIME])
		header_set_feature(final, FEATURE_SAMPLE_TIME, rewritten_sample_time(&copy->output));
	if (copy->opts->embed) {
		header_set_feature(final, FEATURE_NAMES, name_hits(copy->inputs, copy->output.hits));
		/* Names are stored under what was known of an object when it was mapped. */
		header_set_feature(final, FEATURE_BUILD_ID, NULL);
	}
	lost_features_mend(final, copy->output.cpu_count);
	for (enum feature feature = 0; feature < FEATURE_COUNT; feature++)
		if (final->features[feature] &&
		    final->features[feature] != rewriter_header(copy->rewriter)->features[feature])
			writer_set_feature(writer, feature, g_bytes_ref(final->features[feature]));
	return writer_finish(writer, error);
}

static bool start_writing(struct copy *copy, struct header *header, GError **error)
{
	const struct reader_status *status = reader_status(copy->reader);
	bool was_compressed = reader_header(copy->reader)->features[FEATURE_COMPRESSED];
	struct writer_opts opts = { copy->opts->pipe, was_compressed ? COPY_ZSTD_LEVEL : 0, copy->opts->embed };

	if (reader_header(copy->reader)->swapped)
		return fail(error, "'%s' is in the other byte order, which rep reads but does not write", status->name);
	copy->lacks_formats = lost_features_add_formats(header);
	if (copy->opts->embed)
		header_set_feature(header, FEATURE_NAMES, NULL);
	copy->output.writer = writer_create(copy->opts->fd, header, &opts, error);
	return copy->output.writer;
}

struct hits *copy_recording(struct inputs *inputs, size_t index, const struct copy_opts *opts, uint64_t *samples,
			    GError **error)
{
	OWNED(reader) reader = inputs_open(inputs, index, &(struct reader_opts){ .await_features = true }, error);

	if (!reader)
		return NULL;

	const struct header *read = reader_header(reader);
	const struct unwinder_opts unwinding = { .elf_machine = header_elf_machine(read),
						 .provide = rule_reader_answer,
						 .provider = inputs->rules,
						 .join_stacks = inputs->opts->join_stacks };
	OWNED(unwinder) unwinder = opts->unwind ? unwinder_create(&unwinding) : NULL;
	const struct rewriter_opts rewriting = { .unwinder = unwinder };
	OWNED(rewriter) rewriter = rewriter_create(read, inputs->objects, &rewriting);
	OWNED(header) header = header_for_rewriting(read, &rewriting);
	OWNED(hits) hits = hits_create();
	struct copy copy = { inputs, opts, reader, rewriter, { .hits = hits } };

	symbolizer_add_recording(inputs->symbolizer, read);
	if (opts->fd >= 0 && !start_writing(&copy, header, error))
		return NULL;

	OWNED(writer) writer = copy.output.writer;

	rewriter_set_output(rewriter, &copy.output);
	if (!copy_records(&copy, error) || (writer && !finish(&copy, error)))
		return NULL;
	*samples = copy.output.samples;
	return g_steal_pointer(&hits);
}

bool copy_to_file(const struct input_opts *input, const char *path, struct copy_opts opts, GError **error)
{
	OWNED(inputs) inputs = inputs_create(input, error);

	if (!inputs)
		return false;
	if (inputs->list->len > 1)
		return fail(error, "one file holds one recording, and there are %u", inputs->list->len);

	OWNED(new_file) file = new_file_create(path, input, error);
	uint64_t samples;

	if (!file)
		return false;
	opts.fd = file->fd;
	opts.pipe = file->is_stream;

	const struct header *header = inputs_peek(inputs, error);

	if (!header)
		return false;

	bool is_foreign = header->swapped && !opts.embed;
	OWNED(hits) hits = is_foreign ? NULL : copy_recording(inputs, 0, &opts, &samples, error);

	if (is_foreign ? !foreign_repair(inputs->list->pdata[0], inputs->peeked, file->fd, &samples, error) : !hits)
		return false;
	if (!new_file_keep(file, error))
		return false;
	if (!input->quiet)
		say("wrote %" G_GUINT64_FORMAT " samples to '%s'", samples, path);
	return true;
}
