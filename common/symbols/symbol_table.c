#include "common/symbols/symbol_table.h"

#include "common/symbols/demangle.h"
#include "format/bisect.h"
#include "format/radix_sort.h"

#include <string.h>

#define PAGE_BYTES 4096
#define NAME_CHUNK_BYTES 32768
/* How many symbols may lie inside another before an address behind them no longer finds it. */
#define NESTED_LIMIT 512
#define INDEXED_COUNT_MIN 256
#define SYMBOLS_PER_STEP 2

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
	g_free(table->steps);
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

/* A search of the whole table would wait for memory at each of its later halvings. */
static void index_steps(struct symbol_table *table)
{
	g_clear_pointer(&table->steps, g_free);
	if (table->count < INDEXED_COUNT_MIN || table->count > UINT32_MAX)
		return;

	uint64_t first = table->symbols[0].start, span = table->symbols[table->count - 1].start - first;

	table->step_shift = g_bit_storage(span / (table->count / SYMBOLS_PER_STEP));
	table->step_count = (span >> table->step_shift) + 1;
	table->steps = g_new0(uint32_t, table->step_count + 1);
	for (size_t i = 0; i < table->count; i++)
		table->steps[((table->symbols[i].start - first) >> table->step_shift) + 1] = i + 1;
	for (size_t step = 1; step <= table->step_count; step++)
		table->steps[step] = MAX(table->steps[step], table->steps[step - 1]);
}

void symbol_table_finish(struct symbol_table *table)
{
	uint64_t reach = 0;
	size_t kept = 0;

	if (table->is_unsorted)
		radix_sort(table->symbols, table->count, sizeof(struct symbol), offsetof(struct symbol, start));
	if (table->has_untyped)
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
		if (kept++ != i)
			table->symbols[kept - 1] = *symbol;
	}
	table->count = kept;
	index_steps(table);
}

static size_t count_started(const struct symbol_table *table, uint64_t address)
{
	size_t low = 0, high = table->count;

	if (table->steps && address >= table->symbols[0].start) {
		size_t step = MIN((address - table->symbols[0].start) >> table->step_shift, table->step_count - 1);

		low = table->steps[step];
		high = table->steps[step + 1];
	}
	return low + COUNT_LEADING(i, high - low, table->symbols[low + i].start <= address);
}

const struct symbol *symbol_table_holder(const struct symbol_table *table, uint64_t address)
{
	size_t started = count_started(table, address);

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
