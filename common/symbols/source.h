/*
 * The one interface behind the symbolizer. A source names the code of one object, and is the first member of its own
 * struct. The symbolizer makes it on first use and holds the object's lock around every call, so it needs no locking
 * of its own, except for what it shares with the sources of other objects.
 */
#pragma once

#include "common/symbols/symbol_table.h"
#include "common/symbols/symbolizer.h"

struct symbol_source;

struct symbol_source_ops {
	/** As symbolizer_lookup(). Functions and strings live as long as the source. */
	size_t (*lookup)(struct symbol_source *source, uint64_t offset, enum symbol_detail detail,
			 struct frame frames[static FRAMES_MAX]);
	/** Optional: load now what lookups in this detail will need. */
	void (*prepare)(struct symbol_source *source, enum symbol_detail detail);
	/** Optional: as symbolizer_pin(). Returns @offset itself where it knows of no code at that time. */
	uint64_t (*pin)(struct symbol_source *source, uint64_t offset, uint64_t time);
	void (*destroy)(struct symbol_source *source);
};

struct symbol_source {
	const struct symbol_source_ops *ops;
	struct naming naming;
	/*
	 * The most that it can tell. Names that a recording carries are asked first; this machine's files are opened
	 * only when more than that is wanted, or when those names do not cover an offset.
	 */
	enum symbol_detail detail;
};

/** What the factory of a source is handed. It outlives the source. */
struct source_context {
	struct finder *finder;
	const struct symbolizer_opts *opts;
	struct kernel_symbols *kernel; /* common/symbols/kernel_symbols.h */
	struct module_files *modules;  /* common/symbols/module_source.h */
};

/** Interns the functions and strings of one source. For one thread at a time. */
struct function_pool;

struct function_pool *function_pool_create(void);
void function_pool_destroy(struct function_pool *pool);
DEFINE_OWNED(function_pool)

/** One function for each @start, which is an offset into the object. Names are borrowed for the life of the pool. */
const struct function *function_pool_symbol(struct function_pool *pool, const char *name, uint64_t start,
					    uint64_t size);
/** The same for the symbol of @table that holds @address, which is @offset into the object. NULL in a gap. */
const struct function *function_pool_find(struct function_pool *pool, const struct symbol_table *table,
					  uint64_t address, uint64_t offset);
/** One function for each name, which is copied. */
const struct function *function_pool_inlined(struct function_pool *pool, const char *name);

/** The pool's own copy of @text. */
const char *function_pool_string(struct function_pool *pool, const char *text);
