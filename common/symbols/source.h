/*
 * The one interface behind the symbolizer. A source names the code of one object, and is the first member of its own
 * struct. The symbolizer makes it on first use and holds the object's lock around every call, so it needs no locking
 * of its own, except for what it shares with the sources of other objects.
 */
#pragma once

#include "common/symbols/symbolizer.h"

struct symbol_source;

struct symbol_source_ops {
	/** As symbolizer_lookup(). Functions and strings live as long as the source. */
	size_t (*lookup)(struct symbol_source *source, uint64_t offset, enum symbol_detail detail,
			 struct frame frames[static FRAMES_MAX]);
	/** Optional: load now what lookups in this detail will need. */
	void (*prepare)(struct symbol_source *source, enum symbol_detail detail);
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
};

/** Interns the functions and strings of one source. For one thread at a time. */
struct function_pool;

struct function_pool *function_pool_create(void);
void function_pool_destroy(struct function_pool *pool);
DEFINE_OWNED(function_pool)

/** One function for each @start, which is an offset into the object. Names are borrowed for the life of the pool. */
const struct function *function_pool_symbol(struct function_pool *pool, const char *name, uint64_t start,
					    uint64_t size);
/** One function for each name. */
const struct function *function_pool_inlined(struct function_pool *pool, const char *name);

/** The pool's own copy of @text. */
const char *function_pool_string(struct function_pool *pool, const char *text);
