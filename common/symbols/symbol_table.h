/* Symbols by address, in whatever address space their source uses. Add them all, finish, then look up. */
#pragma once

#include "format/scope.h"

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

struct symbol {
	uint64_t start;
	const char *name;    /* borrowed; NULL adds no symbol, but an end past which none is extended */
	uint32_t size;	     /* 0 if unknown, until the table is finished */
	uint8_t binding : 4; /* STB_* */
	uint8_t type : 4;    /* STT_* */
	bool overlapped;     /* an earlier one reaches past its start; set when the table is finished */
	uint16_t section;    /* its ELF section, or whatever else the source wants to remember */
};

/** The bytes in front of each function of an x86 kernel have a symbol too. */
static inline bool symbol_is_preamble(const struct symbol *symbol)
{
	return g_str_has_prefix(symbol->name, "__pfx_") || g_str_has_prefix(symbol->name, "__cfi_");
}

struct symbol_table {
	struct symbol *symbols; /* by rising address, once finished */
	size_t count, capacity;
	bool is_unsorted, has_untyped; /* so far */
	/* In a large table: for equal steps of address from the first symbol's, how many symbols start before each. */
	uint32_t *steps;
	size_t step_count;
	unsigned step_shift;
	GStringChunk *names; /* of symbols whose names had to be made up */
};

struct symbol_table *symbol_table_create(void);
void symbol_table_destroy(struct symbol_table *table);
DEFINE_OWNED(symbol_table)

/** Make room at once, which spares a large table its copies. */
void symbol_table_reserve(struct symbol_table *table, size_t more);

static inline void symbol_table_add(struct symbol_table *table, struct symbol symbol)
{
	if (G_UNLIKELY(table->count == table->capacity))
		symbol_table_reserve(table, MAX(table->count, 64));
	table->is_unsorted |= table->count && symbol.start < table->symbols[table->count - 1].start;
	table->has_untyped |= symbol.type == STT_NOTYPE;
	table->symbols[table->count++] = symbol;
}

/** A copy of @name that lives as long as the table. */
const char *symbol_table_keep_name(struct symbol_table *table, const char *name);

/** Sort, and extend each symbol without a size to the next one. Aliases all stay. */
void symbol_table_finish(struct symbol_table *table);

/** The innermost symbol that holds @address, whichever of its aliases. NULL in a gap. */
const struct symbol *symbol_table_holder(const struct symbol_table *table, uint64_t address);

/** Among the symbols that start where @symbol does, the one that perf shows. This may have to demangle them. */
const struct symbol *symbol_table_best_alias(const struct symbol_table *table, const struct symbol *symbol);

/** Both steps. */
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);

/** The first symbol of that name, by a linear search. */
const struct symbol *symbol_table_find_name(const struct symbol_table *table, const char *name);
