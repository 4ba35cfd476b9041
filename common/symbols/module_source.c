#include "common/symbols/module_source.h"

#include "common/objects/loaded_module.h"
#include "common/objects/module_image.h"
#include "common/objects/module_layout.h"
#include "common/symbols/dwarf_frames.h"
#include "common/symbols/elf_symbols.h"
#include "common/symbols/kernel_symbols.h"

/* Modules are placed by whole pages, and none is smaller than this. */
#define SMALLEST_PAGE_SIZE 4096

/* One build of one module. */
struct module_file {
	GMutex lock;
	char *name;
	const struct object *object; /* the first of its objects, which stands for all in the finder */
	GHashTable *section_pools; /* section name -> struct function_pool, so that each load has the same functions */

	bool searched;
	struct module_image *image;
	struct symbol_table *symbols;
	bool dwarf_opened;
	struct dwarf_frames *frames;
	struct function_pool *inlined_pool;

	bool snapshot_taken;
	struct loaded_module *loaded; /* where the running kernel has this build, or NULL */
	struct symbol_table *loaded_symbols;
};

struct module_files {
	GMutex lock;
	GHashTable *by_identity;
};

struct module_source {
	struct symbol_source source;
	const struct object *object;
	struct module_file *file;
	struct function_pool *pool;
	struct finder *finder;
	bool list_is_certain;
	const struct symbol_table *listed; /* from kallsyms, or NULL */
	uint64_t listed_start;		   /* where offset 0 is in that list */
};

static void module_file_destroy(void *pointer)
{
	struct module_file *file = pointer;

	dwarf_frames_destroy(file->frames);
	function_pool_destroy(file->inlined_pool);
	g_hash_table_unref(file->section_pools);
	symbol_table_destroy(file->symbols);
	module_image_destroy(file->image);
	symbol_table_destroy(file->loaded_symbols);
	loaded_module_destroy(file->loaded);
	g_mutex_clear(&file->lock);
	g_free(file->name);
	g_free(file);
}

struct module_files *module_files_create(void)
{
	struct module_files *files = g_new0(struct module_files, 1);

	g_mutex_init(&files->lock);
	files->by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, module_file_destroy);
	return files;
}

void module_files_destroy(struct module_files *files)
{
	if (!files)
		return;
	g_hash_table_unref(files->by_identity);
	g_mutex_clear(&files->lock);
	g_free(files);
}

static struct module_file *module_file_for(struct module_files *files, const struct object *object)
{
	g_autofree char *identity = g_strdup_printf("%s %s %s", object->path, build_id_text(&object->build_id).text,
						    object->release ? object->release : "");

	g_mutex_lock(&files->lock);

	struct module_file *file = g_hash_table_lookup(files->by_identity, identity);

	if (!file) {
		file = g_new0(struct module_file, 1);
		g_mutex_init(&file->lock);
		file->name = module_name_of(object->path);
		file->object = object;
		file->inlined_pool = function_pool_create();
		file->section_pools =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)function_pool_destroy);
		g_hash_table_insert(files->by_identity, g_steal_pointer(&identity), file);
	}
	g_mutex_unlock(&files->lock);
	return file;
}

static struct function_pool *section_pool(struct module_file *file, const char *section)
{
	struct function_pool *pool = g_hash_table_lookup(file->section_pools, section);

	if (!pool) {
		pool = function_pool_create();
		g_hash_table_insert(file->section_pools, g_strdup(section), pool);
	}
	return pool;
}

static void search_image(struct module_file *file, struct finder *finder)
{
	if (file->searched)
		return;
	file->searched = true;

	const struct binary *found = finder_debug_file(finder, file->object);

	if (!found)
		found = finder_binary(finder, file->object);
	file->image = found ? module_image_create(found) : NULL;
	if (file->image)
		file->symbols = elf_symbols_load(found, NULL, file->image->section_addresses);
}

static struct dwarf_frames *open_frames(struct module_file *file)
{
	if (!file->dwarf_opened && file->image) {
		Dwarf *dwarf = module_image_dwarf(file->image);

		file->frames = dwarf ? dwarf_frames_over(dwarf, file->inlined_pool) : NULL;
		file->dwarf_opened = true;
	}
	return file->frames;
}

static struct symbol_table *copy_symbols(const struct symbol_table *table)
{
	struct symbol_table *copy = symbol_table_create();

	for (size_t i = 0; i < table->count; i++) {
		struct symbol symbol = table->symbols[i];

		symbol.name = symbol_table_keep_name(copy, symbol.name);
		symbol_table_add(copy, symbol);
	}
	symbol_table_finish(copy);
	return copy;
}

static const struct symbol_table *symbols_in(const struct kallsyms *list, const struct module_file *file)
{
	return list ? g_hash_table_lookup(list->modules, file->name) : NULL;
}

static bool is_loaded_now(const struct module_file *file)
{
	struct build_id present = build_id_of_loaded_module(file->name);

	return build_id_equal(&present, &file->object->build_id);
}

/* Whether a list is from the load that was recorded: the module's first function is in the same page. */
static bool starts_at(const struct symbol_table *symbols, uint64_t base)
{
	for (size_t i = 0; i < symbols->count; i++)
		if (symbols->symbols[i].type == STT_FUNC)
			return symbols->symbols[i].start - base < SMALLEST_PAGE_SIZE;
	return false;
}

/* Keep the running kernel's symbols for this build of the module, wherever and whenever it was loaded. */
static void take_snapshot(struct module_file *file, const struct source_context *context, const struct object *object)
{
	if (file->snapshot_taken || !is_loaded_now(file))
		return;

	OWNED(loaded_module) before = loaded_module_find(file->name);
	bool may_share = !object->since && !context->opts->kallsyms;
	const struct symbol_table *symbols =
		may_share ? symbols_in(kernel_symbols_for(context->kernel, object), file) : NULL;
	OWNED(kallsyms) fresh = NULL;

	if (!symbols || !before || !starts_at(symbols, before->base)) {
		fresh = kallsyms_read(LIVE_KALLSYMS);
		symbols = symbols_in(fresh, file);
	}

	OWNED(loaded_module) after = loaded_module_find(file->name);

	file->snapshot_taken = true;
	if (symbols && before && after && before->base && before->base == after->base &&
	    build_id_equal(&after->build_id, &file->object->build_id)) {
		file->loaded = g_steal_pointer(&after);
		file->loaded_symbols = copy_symbols(symbols);
	}
}

static void choose_snapshot(struct module_source *self)
{
	const struct loaded_module *loaded = self->file->loaded;
	const char *anchor = self->object->anchor;
	const struct module_section *section = loaded && anchor ? loaded_module_section(loaded, anchor) : NULL;

	if (section || (loaded && !anchor)) {
		self->listed = self->file->loaded_symbols;
		self->listed_start = section ? section->start : loaded->base;
	}
}

static void choose_shared_list(struct module_source *self, const struct source_context *context)
{
	const struct object *object = self->object;
	struct build_id present = build_id_of_loaded_module(self->file->name);
	bool replaced = present.size && object->build_id.size && !build_id_equal(&present, &object->build_id);

	/* A module that is built anew and loaded again tends to get the same address. */
	if (!context->opts->kallsyms && (object->since || replaced))
		return;

	const struct symbol_table *symbols = symbols_in(kernel_symbols_for(context->kernel, object), self->file);

	if (symbols && starts_at(symbols, object->module_base)) {
		self->listed = symbols;
		self->listed_start = object->load_address;
	}
}

static bool has_verified_image(struct module_source *self)
{
	search_image(self->file, self->finder);
	return self->file->image && finder_verified(self->finder, self->file->object);
}

static bool find_in_image(struct module_source *self, uint64_t offset, struct module_place *place, uint64_t *address)
{
	const struct module_file *file = self->file;

	/* A file that cannot be checked is the last resort. */
	if ((!has_verified_image(self) && (self->listed || !file->image)) ||
	    !module_place_find(file->image->file, self->object, offset, place))
		return false;
	*address = file->image->section_addresses[place->section] + place->offset;
	return true;
}

static const struct function *function_in_image(struct module_source *self, uint64_t offset)
{
	struct module_place place;
	uint64_t address;
	const struct symbol *symbol =
		find_in_image(self, offset, &place, &address) ? symbol_table_find(self->file->symbols, address) : NULL;

	if (!symbol || address - symbol->start > place.offset)
		return NULL;
	return function_pool_symbol(self->pool, symbol->name, offset - (address - symbol->start), symbol->size);
}

static const struct function *function_in_list(struct module_source *self, uint64_t offset)
{
	const struct symbol *symbol =
		self->listed ? symbol_table_find(self->listed, self->listed_start + offset) : NULL;

	if (!symbol || symbol->start < self->listed_start || symbol->type != STT_FUNC)
		return NULL;
	return function_pool_symbol(self->pool, symbol->name, symbol->start - self->listed_start, symbol->size);
}

static size_t module_lookup(struct symbol_source *source, uint64_t offset, enum symbol_detail detail,
			    struct frame frames[static FRAMES_MAX])
{
	struct module_source *self = (struct module_source *)source;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->file->lock);
	const struct function *function = self->list_is_certain ?
						  function_in_list(self, offset) ?: function_in_image(self, offset) :
						  function_in_image(self, offset) ?: function_in_list(self, offset);
	struct module_place place;
	uint64_t address = 0;

	if (!function)
		return 0;

	bool in_image = detail > DETAIL_FUNCTION && find_in_image(self, offset, &place, &address);

	return dwarf_frames_lookup(in_image ? open_frames(self->file) : NULL, address, function, detail, frames);
}

static void module_prepare(struct symbol_source *source, enum symbol_detail detail)
{
	struct module_source *self = (struct module_source *)source;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->file->lock);

	if (detail > DETAIL_FUNCTION && has_verified_image(self))
		open_frames(self->file);
}

static void module_destroy(struct symbol_source *source)
{
	g_free(source);
}

static void choose_names(struct module_source *self, const struct source_context *context)
{
	/* The running kernel's word on a module that it has loaded spares searching for the file and expanding it. */
	take_snapshot(self->file, context, self->object);
	choose_snapshot(self);
	self->list_is_certain = self->listed;
	if (self->list_is_certain)
		return;

	bool verified = has_verified_image(self);

	/* What the packing of a whole module leaves uncertain, kallsyms may still name. */
	if (!verified || !self->object->anchor)
		choose_shared_list(self, context);
	if (verified || self->listed)
		return;
	if (self->file->image)
		self->source.naming = (struct naming){ NAMING_UNVERIFIED, "the recording has no build id for it" };
	else
		self->source.naming =
			(struct naming){ NAMING_MISSING, finder_explain(self->finder, self->file->object) };
}

struct symbol_source *module_source_create(const struct source_context *context, const struct object *object)
{
	static const struct symbol_source_ops ops = { .lookup = module_lookup,
						      .prepare = module_prepare,
						      .destroy = module_destroy };
	struct module_source *self = g_new0(struct module_source, 1);

	self->source = (struct symbol_source){ .ops = &ops, .detail = DETAIL_FUNCTION };
	self->object = object;
	self->finder = context->finder;
	self->file = module_file_for(context->modules, object);
	g_mutex_lock(&self->file->lock);
	self->pool = section_pool(self->file, object->anchor ? object->anchor : "");
	choose_names(self, context);
	g_mutex_unlock(&self->file->lock);
	return &self->source;
}
