/* pprof's gzipped protocol buffer. An object has one mapping, so every process that ran it shares its locations. */
#include "common/cli/escape.h"
#include "common/machine/container.h"
#include "report/export/formats.h"
#include "report/stacks/threads.h"

#include <libdeflate.h>
#include <pprof.pb-c.h>

#define LABELS_MAX 8
/* With its share of the locations. Room that is not used costs nothing, and growing does. */
#define USUAL_SAMPLE_SIZE 96

/* As in pprof.proto. */
enum field_number {
	PROFILE_SAMPLES = 2,
	SAMPLE_LOCATION_IDS = 1,
	SAMPLE_VALUES = 2
};

struct function_entry {
	label_id label;
	const char *file;
	uint64_t id;
};

struct writer {
	const struct selection *selection;
	GString *packed;
	GHashTable *strings;	  /* text -> index */
	GHashTable *functions;	  /* of struct function_entry */
	Pprof__Mapping *mappings; /* by object id; the id is 0 until a location needs it */
	uint64_t *location_ids;	  /* by location_id; 0 until it is written */
	uint64_t location_count, cut_id;
};

static void append_packed(GString *packed, const ProtobufCMessage *message)
{
	size_t size = protobuf_c_message_get_packed_size(message);

	protobuf_c_message_pack(message, (uint8_t *)text_extend(packed, size));
}

/* Append one element of a repeated field of the profile. */
#define APPEND(writer, field, element)                                                                                 \
	do {                                                                                                           \
		__auto_type elements = (element);                                                                      \
		Pprof__Profile part = PPROF__PROFILE__INIT;                                                            \
                                                                                                                       \
		part.n_##field = 1;                                                                                    \
		part.field = &elements;                                                                                \
		append_packed((writer)->packed, &part.base);                                                           \
	} while (0)

/* @text must be escaped, which makes it UTF-8. */
static int64_t string_index(struct writer *writer, const char *text)
{
	gpointer index;

	if (!g_hash_table_lookup_extended(writer->strings, text, NULL, &index)) {
		index = GUINT_TO_POINTER(g_hash_table_size(writer->strings));
		g_hash_table_insert(writer->strings, g_strdup(text), index);
		APPEND(writer, strings, (char *)text);
	}
	return GPOINTER_TO_UINT(index);
}

static int64_t raw_string_index(struct writer *writer, const char *bytes)
{
	g_autofree char *text = escape_name(bytes ?: "");

	return string_index(writer, text);
}

static guint hash_function(gconstpointer entry)
{
	return ((const struct function_entry *)entry)->label;
}

static gboolean equal_functions(gconstpointer left, gconstpointer right)
{
	const struct function_entry *a = left, *b = right;

	return a->label == b->label && (a->file == b->file || g_strcmp0(a->file, b->file) == 0);
}

/* A line has no file of its own in pprof, so a function with lines in two files is two functions. */
static uint64_t function_id(struct writer *writer, label_id label, const char *file)
{
	struct function_entry wanted = { label, file, g_hash_table_size(writer->functions) + 1 };
	const struct function_entry *known = g_hash_table_lookup(writer->functions, &wanted);

	if (known)
		return known->id;

	const struct function *function = labels_at(writer->selection->labels, label)->function;
	Pprof__Function message = PPROF__FUNCTION__INIT;

	message.id = wanted.id;
	message.name_text = string_index(writer, labels_name(writer->selection->labels, label));
	message.linkage_name_text = function ? raw_string_index(writer, function->linkage_name) : message.name_text;
	message.file_text = raw_string_index(writer, file);
	APPEND(writer, functions, &message);
	g_hash_table_add(writer->functions, g_memdup2(&wanted, sizeof(wanted)));
	return wanted.id;
}

static uint64_t write_location(struct writer *writer, Pprof__Location *location, struct label_span span,
			       const struct frame *frames)
{
	Pprof__Line lines[FRAMES_MAX], *pointers[FRAMES_MAX];

	for (size_t i = 0; i < span.count; i++) {
		pointers[i] = &lines[i];
		lines[i] = (Pprof__Line)PPROF__LINE__INIT;
		lines[i].function_id = function_id(writer, span.ids[i], frames[i].file);
		lines[i].line = frames[i].line;
	}
	location->id = ++writer->location_count;
	location->n_lines = span.count;
	location->lines = pointers;
	APPEND(writer, locations, location);
	return location->id;
}

static uint64_t cut_location(struct writer *writer)
{
	Pprof__Location location = PPROF__LOCATION__INIT;

	if (!writer->cut_id)
		writer->cut_id = write_location(writer, &location, (struct label_span){ &(label_id){ LABEL_CUT }, 1 },
						&(struct frame){ 0 });
	return writer->cut_id;
}

/* Go's pprof disassembles only if the code is mapped at the address that it was linked for. */
static void place_mapping(struct writer *writer, const struct object *object, Pprof__Mapping *mapping)
{
	const struct binary *binary =
		object->kind == OBJECT_FILE ? finder_binary(writer->selection->inputs->finder, object) : NULL;

	*mapping = (Pprof__Mapping)PPROF__MAPPING__INIT;
	for (size_t i = 0; binary && i < binary->segment_count; i++) {
		const struct segment *segment = &binary->segments[i];

		if (segment->executable && segment->vaddr >= segment->file_offset) {
			mapping->file_offset = segment->file_offset - segment->file_offset % segment->alignment;
			mapping->start = mapping->file_offset + (segment->vaddr - segment->file_offset);
			return;
		}
	}
}

/* The address of @offset in @mapping, which grows to hold it. */
static uint64_t map_offset(Pprof__Mapping *mapping, uint64_t offset)
{
	uint64_t address = offset + (mapping->start - mapping->file_offset);

	if (offset < mapping->file_offset) {
		mapping->file_offset = offset;
		mapping->start = address;
	}
	mapping->limit = MAX(mapping->limit, address + 1);
	return address;
}

/* A location without a name has no line: pprof then shows its object, and a store can name it by build id. */
static uint64_t write_code_location(struct writer *writer, location_id id)
{
	const struct located *located = locations_at(writer->selection->profile->locations, id);
	const struct labels *labels = writer->selection->labels;
	const struct frame *frames = labels_frames(labels, id);
	struct label_span span = labels_of(labels, id);
	Pprof__Mapping *mapping = &writer->mappings[located->object->id];
	Pprof__Location location = PPROF__LOCATION__INIT;

	if (!mapping->id)
		place_mapping(writer, located->object, mapping);
	location.mapping_id = mapping->id = located->object->id + 1;
	location.address = map_offset(mapping, located->offset);
	if (!labels_at(labels, span.ids[0])->function)
		span.count = 0;
	mapping->has_functions |= span.count > 0;
	mapping->has_inlines |= span.count > 1;
	mapping->has_files |= span.count && frames[0].file;
	mapping->has_lines |= span.count && frames[0].line;
	return write_location(writer, &location, span, frames);
}

static uint64_t code_location(struct writer *writer, location_id id)
{
	if (!writer->location_ids[id])
		writer->location_ids[id] = write_code_location(writer, id);
	return writer->location_ids[id];
}

struct label_list {
	Pprof__Label labels[LABELS_MAX], *pointers[LABELS_MAX];
	size_t count;
};

static Pprof__Label *add_label(struct writer *writer, struct label_list *list, const char *key)
{
	Pprof__Label *label = list->pointers[list->count] = &list->labels[list->count];

	list->count++;
	*label = (Pprof__Label)PPROF__LABEL__INIT;
	label->key_text = string_index(writer, key);
	return label;
}

static void add_text_label(struct writer *writer, struct label_list *list, const char *key, const char *text)
{
	if (text && *text)
		add_label(writer, list, key)->value_text = string_index(writer, text);
}

static void add_id_label(struct writer *writer, struct label_list *list, const char *key, uint32_t id)
{
	if (id != NO_ID)
		add_label(writer, list, key)->number = id;
}

static GString *pack_labels(struct writer *writer, const struct row *row)
{
	const struct profile *profile = writer->selection->profile;
	const char *cgroup = profile_text(profile, row, COLUMN_CGROUP);
	struct label_list list = { .count = 0 };
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	GString *packed = g_string_new(NULL);

	add_text_label(writer, &list, "thread", profile_text(profile, row, COLUMN_COMM));
	add_id_label(writer, &list, "pid", profile_value(profile, row, COLUMN_PID));
	add_id_label(writer, &list, "tid", profile_value(profile, row, COLUMN_TID));
	add_text_label(writer, &list, "host", profile_text(profile, row, COLUMN_HOST));
	if (cgroup && cgroup[0] == '/') {
		const char *id = container_id_in(cgroup);
		g_autofree char *container = id ? g_strndup(id, CONTAINER_ID_LENGTH) : g_strdup(cgroup);

		add_text_label(writer, &list, "cgroup", cgroup);
		add_text_label(writer, &list, "container", container);
	}
	if (writer->selection->input.wall)
		add_text_label(writer, &list, "state",
			       profile_value(profile, row, COLUMN_WAITING) ? "waiting" : "running");
	sample.n_labels = list.count;
	sample.labels = list.pointers;
	append_packed(packed, &sample.base);
	return packed;
}

/* The part of a sample that is made for each row is packed here: the library walks a table for each field. */
#define VARINT_MAX 10
#define LENGTH_DELIMITED(field) ((field) << 3 | 2)

static char *pack_varint(char *to, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*to++ = (char)(value | 0x80);
	*to++ = (char)value;
	return to;
}

static void append_field(GString *packed, uint8_t tag, const char *start, const char *end)
{
	char *to = text_room(packed, 1 + VARINT_MAX + (end - start));

	*to++ = (char)tag;
	text_end_at(packed, mempcpy(pack_varint(to, end - start), start, end - start));
}

static void pack_sample(struct writer *writer, const struct row *row, GString *scratch, GString *sample)
{
	struct stack stack = profile_row_stack(writer->selection->profile, row);
	char *start = text_room(scratch, ((size_t)stack.depth + 2) * VARINT_MAX), *end = start;

	for (size_t i = 0; i < stack.depth; i++)
		end = pack_varint(end, code_location(writer, stack.frames[i]));
	if (stack.cut)
		end = pack_varint(end, cut_location(writer));
	append_field(sample, LENGTH_DELIMITED(SAMPLE_LOCATION_IDS), start, end);
	end = pack_varint(pack_varint(start, row->samples), row->period);
	append_field(sample, LENGTH_DELIMITED(SAMPLE_VALUES), start, end);
}

static void free_string(gpointer string)
{
	if (string)
		g_string_free(string, TRUE);
}

static void write_samples(struct writer *writer)
{
	const struct selection *selection = writer->selection;
	g_autoptr(GPtrArray) labels_by_key = g_ptr_array_new_with_free_func(free_string);
	g_autoptr(GString) sample = g_string_new(NULL), scratch = g_string_new(NULL);

	for (size_t key = 0; key < profile_key_count(selection->profile); key++)
		g_ptr_array_add(labels_by_key,
				selection->key_rows[key] ? pack_labels(writer, selection->key_rows[key]) : NULL);
	for (const struct row *row = NULL; (row = selection_next(selection, row));) {
		const GString *labels = labels_by_key->pdata[row->key];

		sample->len = 0;
		pack_sample(writer, row, scratch, sample);
		text_bytes(sample, labels->str, labels->len);
		append_field(writer->packed, LENGTH_DELIMITED(PROFILE_SAMPLES), sample->str, sample->str + sample->len);
	}
}

static bool is_program(const struct object *object)
{
	return object->kind == OBJECT_FILE && !strstr(object->name, ".so");
}

/* The id of the program with the most of the period in its own code, or of the first object. */
static uint32_t main_program(const struct selection *selection, size_t object_count)
{
	g_autofree uint64_t *periods = g_new0(uint64_t, object_count);
	uint32_t heaviest = 0;

	for (const struct row *row = NULL; (row = selection_next(selection, row));)
		periods[locations_at(selection->profile->locations, row->ip)->object->id] += row->period;
	for (uint64_t id = 0, most = 0; id < object_count; id++) {
		if (periods[id] + 1 > most && is_program(object_table_at(selection->inputs->objects, id))) {
			most = periods[id] + 1;
			heaviest = id;
		}
	}
	return heaviest;
}

/* pprof takes the first mapping for the main program. */
static void write_mappings(struct writer *writer, size_t object_count)
{
	size_t first = main_program(writer->selection, object_count);

	for (size_t i = 0; i < object_count; i++) {
		const struct object *object =
			object_table_at(writer->selection->inputs->objects, (first + i) % object_count);
		Pprof__Mapping *mapping = &writer->mappings[object->id];

		if (!mapping->id)
			continue;
		mapping->path_text = object->kind == OBJECT_FILE ? raw_string_index(writer, object->path)
								 : string_index(writer, object->name);
		mapping->build_id_text = string_index(writer, build_id_text(&object->build_id).text);
		APPEND(writer, mappings, mapping);
	}
}

/* "cpu" and "wall" in nanoseconds are the names that profile stores look for. */
static void write_description(struct writer *writer)
{
	const struct selection *selection = writer->selection;
	const struct profile *profile = selection->profile;
	const char *time_type = selection->input.wall ? "wall" : "cpu";
	Pprof__Quantity samples = PPROF__QUANTITY__INIT, period = PPROF__QUANTITY__INIT;
	Pprof__Profile message = PPROF__PROFILE__INIT;

	string_index(writer, "");
	samples.type_text = string_index(writer, "samples");
	samples.unit_text = string_index(writer, "count");
	period.type_text = string_index(writer, selection->is_time ? time_type : selection->event->name);
	period.unit_text = string_index(writer, selection->is_time ? "nanoseconds" : "count");
	message.n_sample_types = 2;
	message.sample_types = (Pprof__Quantity *[]){ &samples, &period };
	message.period_type = &period;
	message.period = (int64_t)(selection->period / MAX(selection->samples, 1));
	message.time_ns = profile->epoch_ns ? (int64_t)(profile->epoch_ns + profile->first_time) : 0;
	message.duration_ns = selection->samples ? (int64_t)(profile->last_time - profile->first_time) : 0;
	append_packed(writer->packed, &message.base);
}

static void write_gzipped(struct output *output, const GString *bytes)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);

	if (!compressor)
		g_error("out of memory");

	size_t room = libdeflate_gzip_compress_bound(compressor, bytes->len);
	char *start = text_extend(output->text, room);

	g_string_truncate(output->text, libdeflate_gzip_compress(compressor, bytes->str, bytes->len, start, room));
	libdeflate_free_compressor(compressor);
}

static void write_pprof(struct output *output, const struct selection *selection)
{
	g_autoptr(GString) packed = g_string_sized_new((size_t)selection->profile->rows->len * USUAL_SAMPLE_SIZE);
	g_autoptr(GHashTable) strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) functions = g_hash_table_new_full(hash_function, equal_functions, g_free, NULL);
	size_t object_count = object_table_count(selection->inputs->objects);
	g_autofree Pprof__Mapping *mappings = g_new0(Pprof__Mapping, object_count);
	g_autofree uint64_t *location_ids = g_new0(uint64_t, locations_count(selection->profile->locations));
	struct writer writer = { selection, packed, strings, functions, mappings, location_ids };

	write_description(&writer);
	write_samples(&writer);
	write_mappings(&writer, object_count);
	write_gzipped(output, packed);
}

const struct export_format pprof_format = {
	.name = "pprof",
	.needs = { .columns = THREAD_COLUMNS | COLUMN_BIT(COLUMN_CGROUP) | COLUMN_BIT(COLUMN_WAITING),
		   .stacks = true,
		   .detail = DETAIL_LINES },
	.is_binary = true,
	.write = write_pprof,
};
