#include "common/symbols/go_source.h"

#include "common/symbols/go_table.h"

struct go_source {
	struct symbol_source source;
	struct go_table table;
	struct function_pool *pool;
};

static struct frame frame_at(const struct go_table *table, const struct go_function *function, uint64_t vaddr,
			     enum symbol_detail detail)
{
	int32_t line = detail < DETAIL_LINES ? 0 : go_table_value(table, function, function->line_numbers, vaddr).value;

	return line > 0 ? (struct frame){ .file = go_table_file(table, function, vaddr), .line = line }
			: (struct frame){ 0 };
}

static size_t lookup(struct symbol_source *source, uint64_t offset, enum symbol_detail detail,
		     struct frame frames[static FRAMES_MAX])
{
	struct go_source *self = (struct go_source *)source;
	struct go_function function;
	uint64_t vaddr, start;
	size_t count = 0;

	/* Go's own linker lists the C code that it links, but gives it no frame sizes. */
	if (!binary_offset_to_vaddr(self->table.binary, offset, &vaddr) ||
	    !go_table_find(&self->table, vaddr, &function) || !function.frame_sizes)
		return 0;
	start = offset - (vaddr - function.entry);
	for (;;) {
		struct frame frame = frame_at(&self->table, &function, vaddr, detail);
		const char *inlined =
			detail >= DETAIL_INLINES ? go_table_inlined(&self->table, &function, &vaddr) : NULL;

		if (!inlined) {
			frame.function =
				function_pool_symbol(self->pool, function.name, start, function.end - function.entry);
			frames[count++] = frame;
			return count;
		}
		frame.function = function_pool_inlined(self->pool, inlined);
		if (count < FRAMES_MAX - 1)
			frames[count++] = frame;
	}
}

static void destroy(struct symbol_source *source)
{
	struct go_source *self = (struct go_source *)source;

	function_pool_destroy(self->pool);
	g_free(self);
}

struct symbol_source *go_source_create(const struct binary *binary)
{
	static const struct symbol_source_ops ops = { .lookup = lookup, .destroy = destroy };
	struct go_source self = { .source = { &ops, .detail = DETAIL_LINES } };

	if (!go_table_init(&self.table, binary))
		return NULL;
	self.pool = function_pool_create();
	return g_memdup2(&self, sizeof(self));
}
