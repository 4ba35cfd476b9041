#include "common/symbols/symbolizer.h"

#include "common/cli/escape.h"
#include "common/cli/message.h"
#include "common/symbols/demangle.h"
#include "common/symbols/embedded.h"
#include "common/symbols/jit_source.h"
#include "common/symbols/kernel_source.h"
#include "common/symbols/kernel_symbols.h"
#include "common/symbols/lacks.h"
#include "common/symbols/module_source.h"
#include "common/symbols/object_sources.h"
#include "common/symbols/simpleperf.h"
#include "format/id_map.h"

/* Loaders may wait for a disk, so there are several even on a small machine. */
#define LOADERS_MIN 4
#define LOADERS_MAX 16

struct carried_names {
	struct simpleperf_names *simpleperf;
	struct embedded_names *embedded;
};

struct slot {
	GMutex lock;
	const struct object *object;
	struct object_sources *sources;
	unsigned recordings_asked;
	bool vmlinux_offered;
	uint64_t lookups, misses;
	int prefetched; /* one more than the detail; under the symbolizer's lock */
};

struct symbolizer {
	struct symbolizer_opts opts;
	struct source_context context;
	GThreadPool *loaders;
	GMutex lock;	     /* of what follows */
	struct id_map slots; /* by the object's address */
	GArray *recordings;  /* struct carried_names */
	GStringChunk *names;
};

struct symbolizer *symbolizer_create(struct finder *finder, const struct symbolizer_opts *opts)
{
	struct symbolizer *symbolizer = g_new0(struct symbolizer, 1);

	symbolizer->opts = *opts;
	symbolizer->context = (struct source_context){ .finder = finder,
						       .opts = &symbolizer->opts,
						       .kernel = kernel_symbols_create(finder, opts->kallsyms),
						       .modules = module_files_create() };
	g_mutex_init(&symbolizer->lock);
	symbolizer->recordings = g_array_new(FALSE, FALSE, sizeof(struct carried_names));
	symbolizer->names = g_string_chunk_new(1 << 16);
	return symbolizer;
}

static void slot_destroy(struct slot *slot)
{
	if (!slot)
		return;
	object_sources_destroy(slot->sources);
	g_mutex_clear(&slot->lock);
	g_free(slot);
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	if (symbolizer->loaders)
		g_thread_pool_free(symbolizer->loaders, TRUE, TRUE);
	id_map_deinit_full(&symbolizer->slots, (GDestroyNotify)slot_destroy);
	for (size_t i = 0; i < symbolizer->recordings->len; i++) {
		struct carried_names *names = &g_array_index(symbolizer->recordings, struct carried_names, i);

		simpleperf_names_destroy(names->simpleperf);
		embedded_names_destroy(names->embedded);
	}
	g_array_unref(symbolizer->recordings);
	module_files_destroy(symbolizer->context.modules);
	kernel_symbols_destroy(symbolizer->context.kernel);
	g_string_chunk_free(symbolizer->names);
	g_mutex_clear(&symbolizer->lock);
	g_free(symbolizer);
}

void symbolizer_add_recording(struct symbolizer *symbolizer, const struct header *header)
{
	struct carried_names names = { simpleperf_names_create(header), embedded_names_create(header) };
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&symbolizer->lock);

	kernel_symbols_add_recording(symbolizer->context.kernel, header);
	if (names.simpleperf || names.embedded)
		g_array_append_val(symbolizer->recordings, names);
}

/* The caller holds the symbolizer's lock. */
static struct slot *slot_of(struct symbolizer *symbolizer, const struct object *object)
{
	struct slot *slot = id_map_get(&symbolizer->slots, (uintptr_t)object);

	if (!slot) {
		slot = g_new0(struct slot, 1);
		g_mutex_init(&slot->lock);
		slot->object = object;
		slot->sources = object_sources_create(&symbolizer->context, object);
		id_map_set(&symbolizer->slots, (uintptr_t)object, slot);
	}
	return slot;
}

static void ask_recording(struct symbolizer *symbolizer, struct slot *slot, size_t index)
{
	struct carried_names names;

	g_mutex_lock(&symbolizer->lock);
	names = g_array_index(symbolizer->recordings, struct carried_names, index);
	g_mutex_unlock(&symbolizer->lock);
	if (names.simpleperf)
		object_sources_add_carried(slot->sources, simpleperf_source_create(names.simpleperf, slot->object));
	if (names.embedded)
		object_sources_add_carried(slot->sources, embedded_source_create(names.embedded, slot->object));
}

static void offer_vmlinux(struct symbolizer *symbolizer, const struct object *kernel)
{
	const char *path = symbolizer->opts.vmlinux;
	g_autoptr(GError) error = NULL;

	if (path && !kernel->guest && !finder_offer_path(symbolizer->context.finder, kernel, path, &error))
		say("--vmlinux is not used: %s", error->message);
}

static struct slot *lock_slot(struct symbolizer *symbolizer, const struct object *object)
{
	struct slot *slot;
	unsigned recordings;

	g_mutex_lock(&symbolizer->lock);
	slot = slot_of(symbolizer, object);
	recordings = symbolizer->recordings->len;
	g_mutex_unlock(&symbolizer->lock);

	g_mutex_lock(&slot->lock);
	while (slot->recordings_asked < recordings)
		ask_recording(symbolizer, slot, slot->recordings_asked++);
	if (object->kind == OBJECT_KERNEL && !slot->vmlinux_offered) {
		offer_vmlinux(symbolizer, object);
		slot->vmlinux_offered = true;
	}
	return slot;
}

static void unlock_slot(struct slot **slot)
{
	g_mutex_unlock(&(*slot)->lock);
}

#define LOCKED __attribute__((cleanup(unlock_slot)))

static void load(void *queued, void *data)
{
	LOCKED struct slot *slot = lock_slot(data, ((struct slot *)queued)->object);

	object_sources_prepare(slot->sources, g_atomic_int_get(&slot->prefetched) - 1);
}

static int loader_count(const struct symbolizer *symbolizer)
{
	if (finder_has_servers(symbolizer->context.finder))
		return LOADERS_MAX;
	return CLAMP(g_get_num_processors(), LOADERS_MIN, LOADERS_MAX);
}

void symbolizer_prefetch(struct symbolizer *symbolizer, const struct object *object, enum symbol_detail detail)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&symbolizer->lock);
	struct slot *slot = slot_of(symbolizer, object);

	if (slot->prefetched > (int)detail || object->kind == OBJECT_UNKNOWN || object->kind == OBJECT_DATA ||
	    object->kind == OBJECT_KERNEL_CODE)
		return;
	g_atomic_int_set(&slot->prefetched, detail + 1);
	if (!symbolizer->loaders)
		symbolizer->loaders = g_thread_pool_new(load, symbolizer, loader_count(symbolizer), FALSE, NULL);
	g_thread_pool_push(symbolizer->loaders, slot, NULL);
}

struct location symbolizer_pin(struct symbolizer *symbolizer, struct location location, uint64_t time)
{
	LOCKED struct slot *slot = lock_slot(symbolizer, location.object);

	return (struct location){ location.object, object_sources_pin(slot->sources, location.offset, time) };
}

size_t symbolizer_lookup(struct symbolizer *symbolizer, struct location location, enum symbol_detail detail,
			 struct frame frames[static FRAMES_MAX])
{
	LOCKED struct slot *slot = lock_slot(symbolizer, location.object);
	size_t count = object_sources_lookup(slot->sources, location.offset, detail, frames);

	slot->lookups++;
	slot->misses += !count;
	return count;
}

static const char *keep_name(struct symbolizer *symbolizer, const char *name)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&symbolizer->lock);

	return g_string_chunk_insert(symbolizer->names, name);
}

const char *symbolizer_name(struct symbolizer *symbolizer, const struct function *function)
{
	const char **memo = &((struct function *)function)->shown_name;
	const char *shown = g_atomic_pointer_get(memo);
	g_autofree char *demangled = NULL, *escaped = NULL;

	if (shown)
		return shown;
	demangled = symbolizer->opts.demangle ? demangle_signature(function->linkage_name) : NULL;
	escaped = escape_name(demangled ?: function->linkage_name);
	shown = strcmp(escaped, function->linkage_name) == 0 ? function->linkage_name : keep_name(symbolizer, escaped);
	g_atomic_pointer_set(memo, shown);
	return shown;
}

struct naming symbolizer_naming(struct symbolizer *symbolizer, const struct object *object)
{
	LOCKED struct slot *slot = lock_slot(symbolizer, object);

	return object_sources_naming(slot->sources);
}

enum symbol_detail symbolizer_detail(struct symbolizer *symbolizer, const struct object *object)
{
	LOCKED struct slot *slot = lock_slot(symbolizer, object);

	return object_sources_detail(slot->sources);
}

const struct binary *symbolizer_locate_in_vmlinux(struct symbolizer *symbolizer, struct location location,
						  uint64_t *vaddr)
{
	LOCKED struct slot *slot = lock_slot(symbolizer, location.object);

	return kernel_source_locate(object_sources_local(slot->sources), location.offset, vaddr);
}

struct jit_text symbolizer_jit_text(struct symbolizer *symbolizer, const struct object *object,
				    const struct function *function)
{
	LOCKED struct slot *slot = lock_slot(symbolizer, object);

	return jit_source_text(object_sources_local(slot->sources), function);
}

static GPtrArray *known_objects(struct symbolizer *symbolizer)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&symbolizer->lock);
	GPtrArray *objects = g_ptr_array_new();

	for (size_t i = 0; i < symbolizer->slots.capacity; i++) {
		const struct slot *slot = symbolizer->slots.slots[i].value;

		if (slot && object_may_have_files(slot->object))
			g_ptr_array_add(objects, (void *)slot->object);
	}
	return objects;
}

char *symbolizer_lacks(struct symbolizer *symbolizer)
{
	g_autoptr(GPtrArray) objects = known_objects(symbolizer);
	g_autoptr(GArray) asked = g_array_new(FALSE, FALSE, sizeof(struct asked_object));

	for (size_t i = 0; i < objects->len; i++) {
		LOCKED struct slot *slot = lock_slot(symbolizer, g_ptr_array_index(objects, i));

		if (slot->lookups)
			g_array_append_vals(asked,
					    &(struct asked_object){ slot->object, object_sources_naming(slot->sources),
								    slot->misses },
					    1);
	}
	return lacks_describe(asked);
}
