#include "common/symbols/elf_source.h"

#include "common/symbols/dwarf_frames.h"
#include "common/symbols/elf_symbols.h"
#include "common/symbols/go_source.h"
#include "common/symbols/plt_symbols.h"

struct elf_source {
	struct symbol_source source;
	struct finder *finder;
	const struct object *object;
	const struct binary *binary; /* or, where only that was found, the debug file */
	struct function_pool *pool;
	struct symbol_source *go;
	GPtrArray *plt_sections;
	/* Loaded on first use. */
	struct symbol_table *symbols, *plt;
	struct dwarf_frames *dwarf;
	bool dwarf_sought;
};

/* A debug file is sought only when it is needed, since that may mean a download. */
static const struct binary *symbol_file(const struct elf_source *self)
{
	return binary_section(self->binary, ".symtab") ? self->binary : finder_debug_file(self->finder, self->object);
}

static void load_symbols(struct elf_source *self)
{
	if (!self->symbols)
		self->symbols = elf_symbols_load(self->binary, symbol_file(self), NULL);
}

static void load_dwarf(struct elf_source *self, enum symbol_detail detail)
{
	if (detail == DETAIL_FUNCTION || self->dwarf_sought)
		return;
	self->dwarf = dwarf_frames_create(self->finder, self->object, self->pool);
	self->dwarf_sought = true;
}

static void prepare(struct symbol_source *source, enum symbol_detail detail)
{
	struct elf_source *self = (struct elf_source *)source;

	if (!self->binary || self->go)
		return;
	load_symbols(self);
	load_dwarf(self, detail);
	dwarf_frames_prepare(self->dwarf, detail);
}

static bool is_in_plt(const struct elf_source *self, uint64_t vaddr)
{
	for (size_t i = 0; i < self->plt_sections->len; i++) {
		const struct section *section = g_ptr_array_index(self->plt_sections, i);

		if (vaddr - section->header.sh_addr < section->header.sh_size)
			return true;
	}
	return false;
}

static size_t lookup(struct symbol_source *source, uint64_t offset, enum symbol_detail detail,
		     struct frame frames[static FRAMES_MAX])
{
	struct elf_source *self = (struct elf_source *)source;
	size_t count = self->go ? self->go->ops->lookup(self->go, offset, detail, frames) : 0;
	const struct function *function;
	uint64_t vaddr;

	if (count || !self->binary)
		return count;
	if (!binary_offset_to_vaddr(self->binary, offset, &vaddr) &&
	    !binary_bss_offset_to_vaddr(self->binary, offset, &vaddr))
		return 0;
	load_symbols(self);
	if (is_in_plt(self, vaddr)) {
		if (!self->plt)
			self->plt = plt_symbols_load(self->binary, self->symbols);
		frames[0] = (struct frame){ function_pool_find(self->pool, self->plt, vaddr, offset) };
		return frames[0].function != NULL;
	}
	function = function_pool_find(self->pool, self->symbols, vaddr, offset);
	if (!function)
		return 0;
	load_dwarf(self, detail);
	count = dwarf_frames_lookup(self->dwarf, vaddr, function, detail, frames);
	if (!source->naming.explanation)
		source->naming.explanation = dwarf_frames_lack(self->dwarf);
	return count;
}

static void destroy(struct symbol_source *source)
{
	struct elf_source *self = (struct elf_source *)source;

	if (self->go)
		self->go->ops->destroy(self->go);
	dwarf_frames_destroy(self->dwarf);
	symbol_table_destroy(self->symbols);
	symbol_table_destroy(self->plt);
	function_pool_destroy(self->pool);
	g_ptr_array_unref(self->plt_sections);
	g_free(self);
}

static struct naming naming_of(struct elf_source *self)
{
	g_autofree char *text = NULL;

	if (!finder_verified(self->finder, self->object))
		return (struct naming){ NAMING_UNVERIFIED, "the recording has no build id to check the file against" };
	if (self->go || self->object->kind == OBJECT_VDSO || symbol_file(self) ||
	    binary_section(self->binary, ".gnu_debugdata"))
		return (struct naming){ NAMING_OK };
	if (!self->binary->build_id.size)
		return (struct naming){ NAMING_STRIPPED, "it is stripped, and no debug file was found" };
	text = g_strdup_printf("it is stripped, and no debug file has build id %s",
			       build_id_text(&self->binary->build_id).text);
	return (struct naming){ NAMING_STRIPPED, function_pool_string(self->pool, text) };
}

struct symbol_source *elf_source_create(const struct source_context *context, const struct object *object)
{
	static const struct symbol_source_ops ops = { .lookup = lookup, .prepare = prepare, .destroy = destroy };
	struct elf_source *self = g_new0(struct elf_source, 1);
	const struct binary *binary = finder_binary(context->finder, object);

	self->source.ops = &ops;
	self->finder = context->finder;
	self->object = object;
	self->binary = binary ?: finder_debug_file(context->finder, object);
	self->pool = function_pool_create();
	self->plt_sections = g_ptr_array_new();
	if (!self->binary) {
		self->source.naming = (struct naming){ NAMING_MISSING, finder_explain(context->finder, object) };
		return &self->source;
	}
	for (size_t i = 0; i < self->binary->section_count; i++) {
		if (section_is_plt(&self->binary->sections[i]))
			g_ptr_array_add(self->plt_sections, &self->binary->sections[i]);
	}
	self->go = binary ? go_source_create(binary) : NULL;
	self->source.detail = self->go ? DETAIL_LINES : DETAIL_FUNCTION;
	self->source.naming = naming_of(self);
	return &self->source;
}
