#include "common/symbols/embedded.h"

#include "format/bisect.h"
#include "format/put.h"

#include <zstd.h>

/* The section stores these numbers. */
G_STATIC_ASSERT(OBJECT_FILE == 1 && OBJECT_VDSO == 2 && OBJECT_JIT == 3 && OBJECT_KERNEL == 5 && OBJECT_MODULE == 6);
G_STATIC_ASSERT(DETAIL_FUNCTION == 0 && DETAIL_INLINES == 1 && DETAIL_LINES == 2);
G_STATIC_ASSERT(NAMING_OK == 0 && NAMING_UNVERIFIED == 1 && NAMING_STRIPPED == 2);

struct embedded_names {
	GBytes *section;
	GHashTable *units; /* GBytes key -> GArray of struct span */
};

struct node {
	struct frame frame;
	const struct node *caller;
};

struct place {
	uint64_t offset;
	const struct node *innermost; /* NULL without a name */
};

/** From `since` on, the JIT code at `address` is looked up at `pinned`. */
struct pin {
	uint64_t address, since, pinned;
};

struct embedded_source {
	struct symbol_source source;
	struct function_pool *pool;
	GPtrArray *blocks; /* the expanded units and their nodes, which names and places point into */
	GArray *places, *pins;
	unsigned unit_count;
};

void embedded_put_key(GByteArray *out, const struct object *object)
{
	put_varint(out, object->kind);
	if (object->kind == OBJECT_JIT) {
		put_varint(out, object->pid);
		put_varint(out, object->since);
		return;
	}
	put_string(out, object->path, 1);
	put_varint(out, object->build_id.size);
	put_bytes(out, object->build_id.bytes, object->build_id.size);
	if (object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE) {
		put_varint(out, object->guest);
		put_varint(out, object->load_address);
		put_string(out, object->anchor ?: "", 1);
	} else if (!object->build_id.size) {
		put_varint(out, object->content_hash);
		put_varint(out, object->content_hash ? 0 : object->inode.number);
	}
}

struct embedded_names *embedded_names_create(const struct header *header)
{
	struct cursor section = header_feature(header, FEATURE_NAMES);

	if (cursor_varint(&section) != EMBEDDED_VERSION)
		return NULL;

	struct embedded_names *names = g_new(struct embedded_names, 1);

	names->section = g_bytes_ref(header->features[FEATURE_NAMES]);
	names->units = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
					     (GDestroyNotify)g_array_unref);
	while (cursor_left(&section)) {
		struct span key_bytes = cursor_span(&section, cursor_varint(&section));
		struct span unit = cursor_span(&section, cursor_varint(&section));

		if (section.overrun || !key_bytes.size || !unit.size)
			break;

		g_autoptr(GBytes) key = g_bytes_new_static(key_bytes.bytes, key_bytes.size);
		GArray *units = g_hash_table_lookup(names->units, key);

		if (!units) {
			units = g_array_new(false, false, sizeof(struct span));
			g_hash_table_insert(names->units, g_bytes_ref(key), units);
		}
		g_array_append_val(units, unit);
	}
	return names;
}

void embedded_names_destroy(struct embedded_names *names)
{
	if (!names)
		return;
	g_hash_table_unref(names->units);
	g_bytes_unref(names->section);
	g_free(names);
}

static void *allocate(struct embedded_source *source, size_t count, size_t size)
{
	void *block = g_malloc_n(count + 1, size);

	g_ptr_array_add(source->blocks, block);
	return block;
}

/** Empty if the unit is damaged. */
static struct cursor expand(struct embedded_source *source, struct span unit)
{
	struct cursor stored = cursor_over(unit.bytes, unit.size, false);
	uint64_t size = cursor_varint(&stored);
	struct span rest = cursor_span(&stored, cursor_left(&stored));

	if (size > EMBEDDED_UNIT_MAX_SIZE || size > rest.size * EMBEDDED_UNIT_MAX_RATIO)
		return cursor_over(NULL, 0, false);

	uint8_t *plain = allocate(source, size ? size : rest.size, 1);

	if (!size)
		return cursor_over(memcpy(plain, rest.bytes, rest.size), rest.size, false);
	return cursor_over(plain, ZSTD_decompress(plain, size, rest.bytes, rest.size) == size ? size : 0, false);
}

static uint64_t read_step(struct cursor *unit, uint64_t *last)
{
	uint64_t step = cursor_varint(unit);

	*last += step & 1 ? ~(step >> 1) : step >> 1;
	return *last;
}

static size_t read_count(struct cursor *unit, size_t least_item_size)
{
	return cursor_bound(unit, cursor_varint(unit), least_item_size);
}

/** Numbers start at 1; 0 is no file. */
static GPtrArray *read_files(struct cursor *unit)
{
	GPtrArray *files = g_ptr_array_new();

	g_ptr_array_add(files, NULL);
	for (size_t left = read_count(unit, 1); left && !unit->overrun; left--)
		g_ptr_array_add(files, (void *)cursor_string(unit));
	return files;
}

static GPtrArray *read_functions(struct cursor *unit, struct function_pool *pool)
{
	GPtrArray *functions = g_ptr_array_new();
	uint64_t start = 0;

	for (size_t left = read_count(unit, 2); left && !unit->overrun; left--) {
		const char *name = cursor_string(unit);

		if (cursor_varint(unit)) {
			g_ptr_array_add(functions, (void *)function_pool_inlined(pool, name));
		} else {
			read_step(unit, &start);
			g_ptr_array_add(functions,
					(void *)function_pool_symbol(pool, name, start, cursor_varint(unit)));
		}
	}
	return functions;
}

static struct node *read_frames(struct embedded_source *source, struct cursor *unit, size_t *count)
{
	g_autoptr(GPtrArray) files = read_files(unit);
	g_autoptr(GPtrArray) functions = read_functions(unit, source->pool);
	uint64_t function = 0, file = 0, line = 0;

	*count = read_count(unit, 3);

	struct node *nodes = allocate(source, *count, sizeof(*nodes));

	for (size_t i = 0; i < *count; i++) {
		if (read_step(unit, &function) - 1 >= functions->len || read_step(unit, &file) >= files->len) {
			cursor_set_overrun(unit);
			break;
		}
		nodes[i].frame =
			(struct frame){ functions->pdata[function - 1], files->pdata[file], read_step(unit, &line) };
	}
	return nodes;
}

static void read_places(struct embedded_source *source, struct cursor *unit)
{
	size_t node_count, depth = 0;
	struct node *next = read_frames(source, unit, &node_count);
	const struct node *path[FRAMES_MAX + 1] = { NULL }; /* outermost first, from index 1 */
	struct place place = { 0 };

	for (size_t left = read_count(unit, 3); left; left--) {
		place.offset += cursor_varint(unit);

		uint64_t shared = cursor_varint(unit);
		uint64_t added = cursor_varint(unit);

		if (unit->overrun || shared > depth || added > MIN(FRAMES_MAX - shared, node_count)) {
			cursor_set_overrun(unit);
			return;
		}
		node_count -= added;
		for (depth = shared; depth < shared + added; depth++) {
			next->caller = path[depth];
			path[depth + 1] = next++;
		}
		place.innermost = path[depth];
		g_array_append_val(source->places, place);
	}
}

static void read_pins(struct embedded_source *source, struct cursor *unit)
{
	struct pin pin = { 0 };
	uint64_t shift = 0;

	for (size_t left = read_count(unit, 3); left && !unit->overrun; left--) {
		read_step(unit, &pin.address);
		pin.since = cursor_varint(unit);
		pin.pinned = pin.address + read_step(unit, &shift);
		g_array_append_val(source->pins, pin);
	}
}

/** A damaged unit adds nothing. */
static void read_unit(struct embedded_source *source, struct span stored)
{
	struct cursor unit = expand(source, stored);
	uint64_t detail = cursor_varint(&unit);
	uint64_t state = cursor_varint(&unit);
	const char *explanation = cursor_string(&unit);
	size_t place_count = source->places->len, pin_count = source->pins->len;

	read_places(source, &unit);
	read_pins(source, &unit);
	if (unit.overrun || detail > DETAIL_LINES || state > NAMING_STRIPPED) {
		g_array_set_size(source->places, place_count);
		g_array_set_size(source->pins, pin_count);
		return;
	}
	source->unit_count++;
	source->source.detail = MIN(source->source.detail, detail);
	if (state >= source->source.naming.state)
		source->source.naming = (struct naming){ state, *explanation ? explanation : NULL };
}

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int compare_places(const void *a, const void *b)
{
	return compare_numbers(((const struct place *)a)->offset, ((const struct place *)b)->offset);
}

static int compare_pins(const void *a, const void *b)
{
	const struct pin *left = a, *right = b;

	return left->address != right->address ? compare_numbers(left->address, right->address)
					       : compare_numbers(left->since, right->since);
}

static size_t embedded_lookup(struct symbol_source *base, uint64_t offset, enum symbol_detail detail,
			      struct frame frames[static FRAMES_MAX])
{
	const GArray *places = ((struct embedded_source *)base)->places;
	const struct place wanted = { .offset = offset };
	const struct place *place = bsearch(&wanted, places->data, places->len, sizeof(wanted), compare_places);
	size_t count = 0;

	if (!place)
		return 0;
	if (!place->innermost)
		frames[count++] = (struct frame){ 0 };
	for (const struct node *node = place->innermost; node; node = node->caller) {
		if (detail == DETAIL_LINES)
			frames[count++] = node->frame;
		else if (detail == DETAIL_INLINES || !node->caller)
			frames[count++] = (struct frame){ .function = node->frame.function };
	}
	return count;
}

static uint64_t embedded_pin(struct symbol_source *base, uint64_t address, uint64_t time)
{
	const GArray *pins = ((struct embedded_source *)base)->pins;
	const struct pin wanted = { .address = address, .since = time };
	size_t begun = COUNT_LEADING(i, pins->len, compare_pins(&g_array_index(pins, struct pin, i), &wanted) <= 0);
	const struct pin *last = begun ? &g_array_index(pins, struct pin, begun - 1) : NULL;

	return last && last->address == address ? last->pinned : address;
}

static void embedded_destroy(struct symbol_source *base)
{
	struct embedded_source *source = (struct embedded_source *)base;

	function_pool_destroy(source->pool);
	g_ptr_array_unref(source->blocks);
	g_array_unref(source->places);
	g_array_unref(source->pins);
	g_free(source);
}

struct symbol_source *embedded_source_create(struct embedded_names *names, const struct object *object)
{
	static const struct symbol_source_ops ops = {
		.lookup = embedded_lookup,
		.pin = embedded_pin,
		.destroy = embedded_destroy,
	};
	GByteArray *key_bytes = g_byte_array_new();

	embedded_put_key(key_bytes, object);

	g_autoptr(GBytes) key = g_byte_array_free_to_bytes(key_bytes);
	const GArray *units = g_hash_table_lookup(names->units, key);

	if (!units)
		return NULL;

	struct embedded_source *source = g_new(struct embedded_source, 1);

	*source = (struct embedded_source){
		.source = { .ops = &ops, .detail = DETAIL_LINES },
		.pool = function_pool_create(),
		.blocks = g_ptr_array_new_with_free_func(g_free),
		.places = g_array_new(false, false, sizeof(struct place)),
		.pins = g_array_new(false, false, sizeof(struct pin)),
	};
	for (size_t i = 0; i < units->len; i++)
		read_unit(source, g_array_index(units, struct span, i));
	if (!source->places->len) {
		embedded_destroy(&source->source);
		return NULL;
	}
	if (source->unit_count > 1) {
		g_array_sort(source->places, compare_places);
		g_array_sort(source->pins, compare_pins);
	}
	return &source->source;
}
