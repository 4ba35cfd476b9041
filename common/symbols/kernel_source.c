#include "common/symbols/kernel_source.h"

#include "common/symbols/dwarf_frames.h"
#include "common/symbols/elf_symbols.h"
#include "common/symbols/kernel_symbols.h"

/* Symbols, with what to add to their addresses to get those of the recorded boot. */
struct placed_table {
	const struct symbol_table *table;
	uint64_t slide;
};

struct kernel_source {
	struct symbol_source source;
	const struct source_context *context;
	const struct object *object;
	struct function_pool *pool;
	struct placed_table listed; /* kallsyms */
	struct placed_table linked; /* vmlinux, on first use */
	bool vmlinux_sought;
	struct symbol_table *vmlinux_symbols;
	GHashTable *linked_by_name; /* NULL for a name that several functions share */
	struct dwarf_frames *dwarf;
};

/* Without the reference symbol, addresses can only be taken as they are. */
static struct placed_table place(const struct symbol_table *table, const struct object *object)
{
	const struct symbol *anchor = object->anchor ? symbol_table_find_name(table, object->anchor) : NULL;

	return (struct placed_table){ table,
				      anchor && object->load_address ? object->load_address - anchor->start : 0 };
}

static void load_vmlinux(struct kernel_source *self)
{
	struct finder *finder = self->context->finder;
	const struct binary *debug;

	if (self->vmlinux_sought)
		return;
	self->vmlinux_sought = true;
	debug = finder_debug_file(finder, self->object);
	if (!debug)
		return;
	self->vmlinux_symbols = elf_symbols_load(NULL, debug, NULL);
	self->linked = place(self->vmlinux_symbols, self->object);
	self->dwarf = dwarf_frames_create(finder, self->object, self->pool);
}

static const struct symbol *linked_by_name(struct kernel_source *self, const char *name)
{
	if (!self->linked_by_name) {
		self->linked_by_name = g_hash_table_new(g_str_hash, g_str_equal);
		for (size_t i = 0; i < self->vmlinux_symbols->count; i++) {
			struct symbol *symbol = &self->vmlinux_symbols->symbols[i];
			bool shared = g_hash_table_contains(self->linked_by_name, symbol->name);

			g_hash_table_insert(self->linked_by_name, (char *)symbol->name, shared ? NULL : symbol);
		}
	}
	return g_hash_table_lookup(self->linked_by_name, name);
}

static bool has_alias(const struct symbol_table *table, const struct symbol *symbol, const char *name)
{
	const struct symbol *alias = symbol;

	while (alias > table->symbols && alias[-1].start == symbol->start)
		alias--;
	for (; alias < table->symbols + table->count && alias->start == symbol->start; alias++) {
		if (strcmp(alias->name, name) == 0)
			return true;
	}
	return false;
}

/* The symbol of vmlinux for a function that kallsyms named: where one slide puts it, or else wherever its name is. */
static const struct symbol *twin_of(struct kernel_source *self, const char *name, uint64_t runtime_start)
{
	uint64_t unmoved = runtime_start - self->linked.slide;
	const struct symbol *twin = symbol_table_holder(self->linked.table, unmoved);

	if (twin && twin->start == unmoved && has_alias(self->linked.table, twin, name))
		return twin;
	return linked_by_name(self, name);
}

static bool to_vaddr(struct kernel_source *self, uint64_t address, uint64_t *vaddr)
{
	const struct symbol *listed, *twin;
	uint64_t start;

	load_vmlinux(self);
	if (!self->linked.table)
		return false;
	*vaddr = address - self->linked.slide;
	if (!self->listed.table)
		return true;
	listed = symbol_table_holder(self->listed.table, address - self->listed.slide);
	if (!listed)
		return false;
	start = listed->start + self->listed.slide;
	twin = twin_of(self, listed->name, start);
	if (twin)
		*vaddr = twin->start + (address - start);
	return twin && address - start < MAX(twin->size, symbol_table_best_alias(self->linked.table, twin)->size);
}

static void prepare(struct symbol_source *source, enum symbol_detail detail)
{
	struct kernel_source *self = (struct kernel_source *)source;

	if (detail == DETAIL_FUNCTION)
		return;
	load_vmlinux(self);
	dwarf_frames_prepare(self->dwarf, detail);
}

static size_t lookup(struct symbol_source *source, uint64_t address, enum symbol_detail detail,
		     struct frame frames[static FRAMES_MAX])
{
	struct kernel_source *self = (struct kernel_source *)source;
	struct placed_table names = self->listed.table ? self->listed : self->linked;
	const struct function *function = NULL;
	uint64_t vaddr = 0;
	bool in_vmlinux;

	if (names.table)
		function = function_pool_find(self->pool, names.table, address - names.slide, address);
	if (!function)
		return 0;
	in_vmlinux = detail > DETAIL_FUNCTION && to_vaddr(self, address, &vaddr);
	return dwarf_frames_lookup(in_vmlinux ? self->dwarf : NULL, vaddr, function, detail, frames);
}

const struct binary *kernel_source_locate(struct symbol_source *source, uint64_t address, uint64_t *vaddr)
{
	struct kernel_source *self = (struct kernel_source *)source;

	return to_vaddr(self, address, vaddr) ? finder_binary(self->context->finder, self->object) : NULL;
}

static void destroy(struct symbol_source *source)
{
	struct kernel_source *self = (struct kernel_source *)source;

	dwarf_frames_destroy(self->dwarf);
	g_clear_pointer(&self->linked_by_name, g_hash_table_unref);
	symbol_table_destroy(self->vmlinux_symbols);
	function_pool_destroy(self->pool);
	g_free(self);
}

static struct naming naming_of(struct kernel_source *self, const struct kallsyms *list)
{
	const struct symbolizer_opts *opts = self->context->opts;
	const struct object *object = self->object;
	g_autofree char *text = NULL;

	if (self->listed.table || self->linked.table) {
		if (!object->load_address)
			return (struct naming){ NAMING_UNVERIFIED,
						"the recording does not say where the kernel was loaded" };
		if (!object->build_id.size && !opts->kallsyms && !opts->vmlinux && !kallsyms_is_of_boot(list, object))
			return (struct naming){ NAMING_UNVERIFIED,
						"the recording has no build id to check the kernel against" };
		return (struct naming){ NAMING_OK };
	}
	if (list && opts->kallsyms)
		return (struct naming){ NAMING_HIDDEN, "the file given to --kallsyms has no addresses" };
	if (list)
		return (struct naming){ NAMING_HIDDEN, "/proc/kallsyms hides its addresses (kernel.kptr_restrict)" };
	text = g_strdup_printf("it is not the running kernel, and %s; name it with --kallsyms or --vmlinux",
			       object->build_id.size ? finder_explain(self->context->finder, object)
						     : "the recording has no build id for it");
	return (struct naming){ NAMING_MISSING, function_pool_string(self->pool, text) };
}

struct symbol_source *kernel_source_create(const struct source_context *context, const struct object *object)
{
	static const struct symbol_source_ops ops = { .lookup = lookup, .prepare = prepare, .destroy = destroy };
	struct kernel_source *self = g_new0(struct kernel_source, 1);
	const struct kallsyms *list = NULL;

	self->source.ops = &ops;
	self->context = context;
	self->object = object;
	self->pool = function_pool_create();
	/* Without a build id, the running kernel is only a guess, which the user's vmlinux overrules. */
	if (object->build_id.size || context->opts->kallsyms || !context->opts->vmlinux)
		list = kernel_symbols_for(context->kernel, object);
	if (list && list->kernel->count)
		self->listed = place(list->kernel, object);
	else
		load_vmlinux(self);
	self->source.naming = naming_of(self, list);
	return &self->source;
}
