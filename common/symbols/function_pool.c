#include "common/symbols/source.h"

#include "format/id_map.h"

struct function_pool {
	struct id_map by_start;
	GHashTable *by_name;
	GStringChunk *strings;
};

struct function_pool *function_pool_create(void)
{
	struct function_pool *pool = g_new0(struct function_pool, 1);

	pool->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	pool->strings = g_string_chunk_new(4096);
	return pool;
}

void function_pool_destroy(struct function_pool *pool)
{
	if (!pool)
		return;
	id_map_deinit_full(&pool->by_start, g_free);
	g_hash_table_unref(pool->by_name);
	g_string_chunk_free(pool->strings);
	g_free(pool);
}

const struct function *function_pool_symbol(struct function_pool *pool, const char *name, uint64_t start, uint64_t size)
{
	struct function *function = id_map_get(&pool->by_start, start);

	if (!function) {
		function = g_new(struct function, 1);
		*function = (struct function){ .linkage_name = name, .start = start, .size = size };
		id_map_set(&pool->by_start, start, function);
	}
	return function;
}

const struct function *function_pool_find(struct function_pool *pool, const struct symbol_table *table,
					  uint64_t address, uint64_t offset)
{
	const struct symbol *holder = symbol_table_holder(table, address), *shown;
	const struct function *function;
	uint64_t start;

	if (!holder)
		return NULL;
	/* No call ends there. A kernel's stack has such a "return address" where an interrupt caught a function's
	 * start. */
	if (address + 1 == holder->start + holder->size && symbol_is_preamble(holder))
		holder = symbol_table_holder(table, address + 1) ?: holder;
	start = offset - (address - holder->start);
	function = id_map_get(&pool->by_start, start);
	if (function)
		return function;
	shown = symbol_table_best_alias(table, holder);
	return function_pool_symbol(pool, shown->name, start, MAX(shown->size, holder->size));
}

const struct function *function_pool_inlined(struct function_pool *pool, const char *name)
{
	struct function *function = g_hash_table_lookup(pool->by_name, name);

	if (!function) {
		char *copy = g_string_chunk_insert(pool->strings, name);

		function = g_new(struct function, 1);
		*function = (struct function){ .linkage_name = copy, .inlined = true };
		g_hash_table_insert(pool->by_name, copy, function);
	}
	return function;
}

const char *function_pool_string(struct function_pool *pool, const char *text)
{
	return g_string_chunk_insert_const(pool->strings, text);
}
