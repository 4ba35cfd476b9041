#include "common/symbols/embedded_writer.h"

#include "common/symbols/embedded.h"
#include "format/put.h"

#include <zstd.h>

#define UNIT_ZSTD_LEVEL 6

/** Like values lie together, which is what compresses. */
struct table {
	GByteArray *bytes;
	uint64_t count;
};

struct unit_writer {
	struct table files, functions, places, frames, pins;
	GHashTable *file_numbers, *function_numbers; /* from 1 */

	/* Each value is stored as its distance from the one before. */
	uint64_t last_start, last_offset;
	uint64_t last_function, last_file, last_line;
	struct frame last_frames[FRAMES_MAX];
	size_t last_depth;
	uint64_t last_address, last_shift;
};

static void put_step(GByteArray *out, uint64_t *last, uint64_t value)
{
	uint64_t step = value - *last;

	put_varint(out, step >> 63 ? ~(step << 1) : step << 1);
	*last = value;
}

static uint64_t number_file(struct unit_writer *writer, const char *file)
{
	if (!file)
		return 0;

	uint64_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(writer->file_numbers, file));

	if (!number) {
		number = ++writer->files.count;
		g_hash_table_insert(writer->file_numbers, (void *)file, GSIZE_TO_POINTER(number));
		put_string(writer->files.bytes, file, 1);
	}
	return number;
}

static uint64_t number_function(struct unit_writer *writer, const struct function *function)
{
	uint64_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(writer->function_numbers, function));
	GByteArray *out = writer->functions.bytes;

	if (number)
		return number;
	number = ++writer->functions.count;
	g_hash_table_insert(writer->function_numbers, (void *)function, GSIZE_TO_POINTER(number));
	put_string(out, function->linkage_name, 1);
	put_varint(out, function->inlined);
	if (!function->inlined) {
		put_step(out, &writer->last_start, function->start);
		put_varint(out, function->size);
	}
	return number;
}

static bool frame_equal(const struct frame *a, const struct frame *b)
{
	return a->function == b->function && a->line == b->line && !g_strcmp0(a->file, b->file);
}

/* Neighbours mostly share their outer frames, so a place stores only those in which it differs from the one before. */
static void put_place(struct unit_writer *writer, uint64_t offset, const struct frame *frames, size_t depth)
{
	size_t shared = 0;

	while (shared < MIN(depth, writer->last_depth) &&
	       frame_equal(&frames[depth - 1 - shared], &writer->last_frames[shared]))
		shared++;
	writer->places.count++;
	put_varint(writer->places.bytes, offset - writer->last_offset);
	put_varint(writer->places.bytes, shared);
	put_varint(writer->places.bytes, depth - shared);
	for (size_t level = shared; level < depth; level++) {
		const struct frame *frame = &frames[depth - 1 - level];

		writer->frames.count++;
		put_step(writer->frames.bytes, &writer->last_function, number_function(writer, frame->function));
		put_step(writer->frames.bytes, &writer->last_file, number_file(writer, frame->file));
		put_step(writer->frames.bytes, &writer->last_line, frame->line);
		writer->last_frames[level] = *frame;
	}
	writer->last_offset = offset;
	writer->last_depth = depth;
}

static void put_pin(struct unit_writer *writer, uint64_t address, uint64_t since, uint64_t pinned)
{
	writer->pins.count++;
	put_step(writer->pins.bytes, &writer->last_address, address);
	put_varint(writer->pins.bytes, since);
	put_step(writer->pins.bytes, &writer->last_shift, pinned - address);
}

/* Follow an address through each piece of code that it belonged to while it was sampled. */
static void pin_hit(struct unit_writer *writer, struct symbolizer *symbolizer, const struct object *object,
		    const struct hit *hit, GArray *offsets)
{
	struct location location = { object, hit->offset };
	uint64_t last = symbolizer_pin(symbolizer, location, hit->last_time).offset;

	for (uint64_t time = hit->first_time;;) {
		uint64_t pinned = symbolizer_pin(symbolizer, location, time).offset;

		put_pin(writer, hit->offset, time == hit->first_time ? 0 : time, pinned);
		g_array_append_val(offsets, pinned);
		if (pinned == last || time >= hit->last_time)
			return;

		uint64_t changed = hit->last_time;

		while (changed - time > 1) {
			uint64_t middle = time + (changed - time) / 2;

			if (symbolizer_pin(symbolizer, location, middle).offset == pinned)
				time = middle;
			else
				changed = middle;
		}
		time = changed;
	}
}

/* Also sorts hits, which start with their offset. */
static int compare_offsets(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

static void put_places(struct unit_writer *writer, struct symbolizer *symbolizer, const struct object *object,
		       const struct hit *hits, size_t count, enum symbol_detail detail)
{
	g_autofree struct hit *sorted = g_memdup2(hits, count * sizeof(*hits));
	g_autoptr(GArray) offsets = g_array_sized_new(false, false, sizeof(uint64_t), count);

	qsort(sorted, count, sizeof(*sorted), compare_offsets);
	for (size_t i = 0; i < count; i++) {
		if (object->kind == OBJECT_JIT)
			pin_hit(writer, symbolizer, object, &sorted[i], offsets);
		else
			g_array_append_val(offsets, sorted[i].offset);
	}
	if (object->kind == OBJECT_JIT)
		g_array_sort(offsets, compare_offsets);
	for (size_t i = 0; i < offsets->len; i++) {
		struct location location = { object, g_array_index(offsets, uint64_t, i) };
		struct frame frames[FRAMES_MAX];

		if (!i || location.offset != writer->last_offset)
			put_place(writer, location.offset, frames,
				  symbolizer_lookup(symbolizer, location, detail, frames));
	}
}

static GBytes *pack(const GByteArray *plain)
{
	size_t room = ZSTD_compressBound(plain->len);
	g_autofree uint8_t *packed = g_malloc(room);
	size_t size = ZSTD_compress(packed, room, plain->data, plain->len, UNIT_ZSTD_LEVEL);
	GByteArray *unit = g_byte_array_new();

	if (ZSTD_isError(size) || size >= plain->len || size * EMBEDDED_UNIT_MAX_RATIO < plain->len) {
		put_varint(unit, 0);
		put_bytes(unit, plain->data, plain->len);
	} else {
		put_varint(unit, plain->len);
		put_bytes(unit, packed, size);
	}
	return g_byte_array_free_to_bytes(unit);
}

GBytes *embedded_unit_make(struct symbolizer *symbolizer, const struct object *object, const struct hit *hits,
			   size_t count, enum symbol_detail detail)
{
	struct naming naming = symbolizer_naming(symbolizer, object);

	if (!count || naming.state == NAMING_MISSING || naming.state == NAMING_HIDDEN)
		return NULL;

	g_autoptr(GHashTable) file_numbers = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) function_numbers = g_hash_table_new(NULL, NULL);
	struct unit_writer writer = { .file_numbers = file_numbers, .function_numbers = function_numbers };
	struct table *tables[] = { &writer.files, &writer.functions, &writer.frames, &writer.places, &writer.pins };
	g_autoptr(GByteArray) plain = g_byte_array_new();

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		tables[i]->bytes = g_byte_array_new();
	put_places(&writer, symbolizer, object, hits, count, detail);

	put_varint(plain, detail);
	put_varint(plain, naming.state);
	put_string(plain, naming.explanation ? naming.explanation : "", 1);
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
		put_varint(plain, tables[i]->count);
		put_bytes(plain, tables[i]->bytes->data, tables[i]->bytes->len);
		g_byte_array_unref(tables[i]->bytes);
	}
	return plain->len <= EMBEDDED_UNIT_MAX_SIZE ? pack(plain) : NULL;
}

void embedded_section_add(GByteArray *section, const struct object *object, GBytes *unit)
{
	g_autoptr(GByteArray) key = g_byte_array_new();

	if (!section->len)
		put_varint(section, EMBEDDED_VERSION);
	embedded_put_key(key, object);
	put_varint(section, key->len);
	put_bytes(section, key->data, key->len);
	put_varint(section, g_bytes_get_size(unit));
	put_bytes(section, g_bytes_get_data(unit, NULL), g_bytes_get_size(unit));
}
