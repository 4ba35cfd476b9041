#include "common/symbols/object_sources.h"

#include "common/symbols/elf_source.h"
#include "common/symbols/jit_source.h"
#include "common/symbols/kernel_source.h"
#include "common/symbols/module_source.h"
#include "format/id_map.h"

struct object_sources {
	const struct source_context *context;
	const struct object *object;
	GPtrArray *carried; /* struct symbol_source */
	struct symbol_source *local;
	bool debug_file_sought, has_symbols, has_dwarf; /* on this machine */
	struct function code;				/* all of a BPF program or trampoline */
	/* Each source has functions of its own, and one of each must stand for them all. */
	struct id_map standing_for, by_start;
	GHashTable *by_name;
};

static void destroy_source(void *source)
{
	if (source)
		((struct symbol_source *)source)->ops->destroy(source);
}

struct object_sources *object_sources_create(const struct source_context *context, const struct object *object)
{
	struct object_sources *sources = g_new0(struct object_sources, 1);

	sources->context = context;
	sources->object = object;
	sources->carried = g_ptr_array_new_with_free_func(destroy_source);
	sources->code.linkage_name = object->path;
	sources->by_name = g_hash_table_new(g_str_hash, g_str_equal);
	return sources;
}

void object_sources_destroy(struct object_sources *sources)
{
	g_ptr_array_unref(sources->carried);
	destroy_source(sources->local);
	id_map_deinit(&sources->standing_for);
	id_map_deinit(&sources->by_start);
	g_hash_table_unref(sources->by_name);
	g_free(sources);
}

void object_sources_add_carried(struct object_sources *sources, struct symbol_source *source)
{
	if (source)
		g_ptr_array_add(sources->carried, source);
}

static struct symbol_source *carried_at(const struct object_sources *sources, size_t index)
{
	return g_ptr_array_index(sources->carried, index);
}

static struct symbol_source *create_local(const struct source_context *context, const struct object *object)
{
	switch (object->kind) {
	case OBJECT_FILE:
	case OBJECT_VDSO:
		return elf_source_create(context, object);
	case OBJECT_JIT:
		return jit_source_create(context->finder, object);
	case OBJECT_KERNEL:
		return kernel_source_create(context, object);
	case OBJECT_MODULE:
		return module_source_create(context, object);
	default:
		return NULL;
	}
}

struct symbol_source *object_sources_local(struct object_sources *sources)
{
	if (!sources->local)
		sources->local = create_local(sources->context, sources->object);
	return sources->local;
}

static void seek_debug_file(struct object_sources *sources)
{
	const struct binary *debug;

	if (sources->debug_file_sought)
		return;
	debug = finder_debug_file(sources->context->finder, sources->object);
	sources->debug_file_sought = true;
	sources->has_symbols = debug;
	sources->has_dwarf = debug && binary_has_dwarf(debug);
}

static bool local_knows_more(struct object_sources *sources, const struct symbol_source *carried,
			     enum symbol_detail detail)
{
	enum naming_state state = carried->naming.state;

	if (state == NAMING_MISSING || state == NAMING_HIDDEN)
		return true;
	if (sources->object->kind == OBJECT_KERNEL && sources->context->opts->kallsyms) /* the user's word counts */
		return true;
	if (state != NAMING_STRIPPED && carried->detail >= detail)
		return false;
	seek_debug_file(sources);
	return state == NAMING_STRIPPED ? sources->has_symbols : sources->has_dwarf;
}

void object_sources_prepare(struct object_sources *sources, enum symbol_detail detail)
{
	struct symbol_source *source = sources->carried->len ? carried_at(sources, 0) : NULL;

	if (!source || local_knows_more(sources, source, detail))
		source = object_sources_local(sources);
	if (source && source->ops->prepare)
		source->ops->prepare(source, detail);
}

static uint64_t pin_in(struct symbol_source *source, uint64_t offset, uint64_t time)
{
	return source && source->ops->pin ? source->ops->pin(source, offset, time) : offset;
}

/* JIT code is one process's, so only one recording can know it. */
uint64_t object_sources_pin(struct object_sources *sources, uint64_t offset, uint64_t time)
{
	struct symbol_source *carried = sources->carried->len ? carried_at(sources, 0) : NULL;

	return pin_in(carried && carried->naming.state != NAMING_MISSING ? carried : object_sources_local(sources),
		      offset, time);
}

static size_t lookup_in(struct symbol_source *source, uint64_t offset, enum symbol_detail detail,
			struct frame frames[static FRAMES_MAX])
{
	return source ? source->ops->lookup(source, offset, detail, frames) : 0;
}

static size_t lookup_carried_first(struct object_sources *sources, uint64_t offset, enum symbol_detail detail,
				   struct frame frames[static FRAMES_MAX])
{
	for (size_t i = 0; i < sources->carried->len; i++) {
		struct symbol_source *carried = carried_at(sources, i);
		size_t count = 0;

		if (local_knows_more(sources, carried, detail))
			count = lookup_in(object_sources_local(sources), offset, detail, frames);
		if (!count)
			count = lookup_in(carried, offset, detail, frames);
		if (count)
			return frames[count - 1].function ? count : 0;
	}
	return lookup_in(object_sources_local(sources), offset, detail, frames);
}

static const struct function *first_of_its_kind(struct object_sources *sources, const struct function *function)
{
	const struct function *first = function->inlined ? g_hash_table_lookup(sources->by_name, function->linkage_name)
							 : id_map_get(&sources->by_start, function->start);

	if (first)
		return strcmp(first->linkage_name, function->linkage_name) == 0 ? first : function;
	if (function->inlined)
		g_hash_table_insert(sources->by_name, (char *)function->linkage_name, (void *)function);
	else
		id_map_set(&sources->by_start, function->start, (void *)function);
	return function;
}

static const struct function *unify(struct object_sources *sources, const struct function *function)
{
	const struct function *known = id_map_get(&sources->standing_for, (uintptr_t)function);

	if (!known) {
		known = first_of_its_kind(sources, function);
		id_map_set(&sources->standing_for, (uintptr_t)function, (void *)known);
	}
	return known;
}

size_t object_sources_lookup(struct object_sources *sources, uint64_t offset, enum symbol_detail detail,
			     struct frame frames[static FRAMES_MAX])
{
	size_t count;

	if (sources->object->kind == OBJECT_KERNEL_CODE) {
		frames[0] = (struct frame){ &sources->code };
		return 1;
	}
	count = lookup_carried_first(sources, offset, detail, frames);
	for (size_t i = 0; sources->carried->len && i < count; i++)
		frames[i].function = unify(sources, frames[i].function);
	return count;
}

struct naming object_sources_naming(struct object_sources *sources)
{
	struct symbol_source *carried = sources->carried->len ? carried_at(sources, 0) : NULL;
	struct symbol_source *local;

	if (carried && !local_knows_more(sources, carried, DETAIL_FUNCTION))
		return carried->naming;
	local = object_sources_local(sources);
	return local ? local->naming : (struct naming){ NAMING_OK };
}

enum symbol_detail object_sources_detail(struct object_sources *sources)
{
	enum symbol_detail most = DETAIL_FUNCTION;
	struct symbol_source *local;

	for (size_t i = 0; i < sources->carried->len; i++)
		most = MAX(most, carried_at(sources, i)->detail);
	if (most == DETAIL_LINES)
		return most;
	seek_debug_file(sources);
	local = object_sources_local(sources);
	return sources->has_dwarf ? DETAIL_LINES : local ? MAX(most, local->detail) : most;
}
