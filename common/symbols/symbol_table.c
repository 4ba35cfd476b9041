#include "common/symbols/symbol_table.h"

#include "common/symbols/demangle.h"
#include "format/bisect.h"
#include "format/radix_sort.h"

#include <elf.h>
#include <string.h>

#define PAGE_BYTES 4096
#define NAME_CHUNK_BYTES 32768
/* How many symbols may lie inside another before an address behind them no longer finds it. */
#define NESTED_LIMIT 512

struct symbol_table *symbol_table_create(void)
{
	struct symbol_table *table = g_new0(struct symbol_table, 1);

	table->names = g_string_chunk_new(NAME_CHUNK_BYTES);
	return table;
}

void symbol_table_destroy(struct symbol_table *table)
{
	if (!table)
		return;
	g_string_chunk_free(table->names);
	g_free(table->symbols);
	g_free(table);
}

void symbol_table_reserve(struct symbol_table *table, size_t more)
{
	if (table->count + more <= table->capacity)
		return;
	table->capacity = table->count + more;
	table->symbols = g_renew(struct symbol, table->symbols, table->capacity);
}

void symbol_table_add(struct symbol_table *table, struct symbol symbol)
{
	if (table->count == table->capacity)
		symbol_table_reserve(table, MAX(table->count, 64));
	table->symbols[table->count++] = symbol;
}

const char *symbol_table_keep_name(struct symbol_table *table, const char *name)
{
	return g_string_chunk_insert(table->names, name);
}

/* A label in the middle of a function would take the rest of that function's samples. */
static void drop_inner_labels(struct symbol_table *table)
{
	struct symbol function = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < table->count; i++) {
		struct symbol symbol = table->symbols[i];

		if (symbol.type == STT_FUNC && symbol.size)
			function = symbol;
		if (symbol.type != STT_NOTYPE || symbol.size || symbol.start - function.start >= function.size)
			table->symbols[kept++] = symbol;
	}
	table->count = kept;
}

void symbol_table_finish(struct symbol_table *table)
{
	uint64_t reach = 0;
	size_t kept = 0;

	radix_sort(table->symbols, table->count, sizeof(struct symbol), offsetof(struct symbol, start));
	drop_inner_labels(table);
	for (size_t i = 0; i < table->count; i++) {
		struct symbol *symbol = &table->symbols[i];

		if (!symbol->name)
			continue;
		/* Of several aliases without a size only the last gets one, which makes it the one that is shown. */
		if (!symbol->size) {
			uint64_t to_next_page = -symbol->start % PAGE_BYTES;
			uint64_t room =
				i + 1 < table->count ? symbol[1].start - symbol->start : to_next_page + PAGE_BYTES;

			symbol->size = room <= UINT32_MAX ? room : to_next_page + PAGE_BYTES;
		}
		symbol->overlapped = reach > symbol->start;
		reach = MAX(reach, symbol->start + symbol->size);
		table->symbols[kept++] = *symbol;
	}
	table->count = kept;
}

const struct symbol *symbol_table_holder(const struct symbol_table *table, uint64_t address)
{
	size_t started = COUNT_LEADING(i, table->count, table->symbols[i].start <= address);

	for (size_t i = started; i-- > 0 && started - i <= NESTED_LIMIT;) {
		if (address - table->symbols[i].start < table->symbols[i].size)
			return &table->symbols[i];
		if (!table->symbols[i].overlapped)
			break;
	}
	return NULL;
}

static unsigned rank(const struct symbol *symbol)
{
	return (symbol->size > 0) << 3 | (symbol->type != STT_NOTYPE) << 2 | (symbol->binding != STB_WEAK) << 1 |
	       (symbol->binding == STB_GLOBAL);
}

static bool is_better_name(const char *mangled, const char *other_mangled)
{
	g_autofree char *demangled = demangle_signature(mangled), *other_demangled = demangle_signature(other_mangled);
	const char *name = demangled ?: mangled, *other = other_demangled ?: other_mangled;

	if (strspn(name, "_") != strspn(other, "_"))
		return strspn(name, "_") < strspn(other, "_");
	if (strlen(name) != strlen(other))
		return strlen(name) > strlen(other);
	return g_str_has_prefix(other, "SyS") || g_str_has_prefix(other, "compat_SyS");
}

static bool is_better_alias(const struct symbol *symbol, const struct symbol *other)
{
	if (rank(symbol) != rank(other))
		return rank(symbol) > rank(other);
	return strcmp(symbol->name, other->name) != 0 && is_better_name(symbol->name, other->name);
}

const struct symbol *symbol_table_best_alias(const struct symbol_table *table, const struct symbol *symbol)
{
	const struct symbol *alias = symbol, *best = NULL;

	while (alias > table->symbols && alias[-1].start == symbol->start)
		alias--;
	for (; alias < table->symbols + table->count && alias->start == symbol->start; alias++) {
		if (!best || is_better_alias(alias, best))
			best = alias;
	}
	return best;
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	const struct symbol *holder = symbol_table_holder(table, address);

	return holder ? symbol_table_best_alias(table, holder) : NULL;
}

const struct symbol *symbol_table_find_name(const struct symbol_table *table, const char *name)
{
	for (size_t i = 0; i < table->count; i++) {
		if (strcmp(table->symbols[i].name, name) == 0)
			return &table->symbols[i];
	}
	return NULL;
}
