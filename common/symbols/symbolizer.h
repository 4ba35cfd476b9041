/*
 * Location -> function, inline chain and line, whatever the source: ELF, DWARF, Go, kallsyms, JIT or the recording.
 *
 * Safe to use from several threads, which run in parallel while they ask about different objects. Results are not
 * cached by location: ask once for each. Missing names are ordinary results, not errors.
 */
#pragma once

#include "common/objects/finder.h"

/** Interned, so pointers compare: one per symbol, and one per name among an object's inlined functions. */
struct function {
	const char *linkage_name; /* as stored; show symbolizer_name() */
	uint64_t start, size;	  /* as offsets into the object; both 0 for an inlined function */
	bool inlined;
	const char *shown_name; /* symbolizer_name()'s own */
};

struct frame {
	const struct function *function;
	const char *file; /* NULL if unknown or not asked for; not escaped */
	uint32_t line;	  /* where the leaf is, or where an outer frame made the inlined call */
};

/** Each includes those before it, and costs more. */
enum symbol_detail {
	DETAIL_FUNCTION,
	DETAIL_INLINES,
	DETAIL_LINES
};

#define FRAMES_MAX 64

struct symbolizer_opts {
	const char *kallsyms, *vmlinux; /* NULL to search */
	bool demangle;
};

struct symbolizer;

/** @finder must outlive it. Functions and strings that it hands out live as long as it does. */
struct symbolizer *symbolizer_create(struct finder *finder, const struct symbolizer_opts *opts);
void symbolizer_destroy(struct symbolizer *symbolizer);
DEFINE_OWNED(symbolizer)

/** Learn the names that a recording carries: ours, or simpleperf's. Call it again once a pipe has ended. */
void symbolizer_add_recording(struct symbolizer *symbolizer, const struct header *header);

/** Start to load what lookups in @object will need, on another thread. Returns at once. */
void symbolizer_prefetch(struct symbolizer *symbolizer, const struct object *object, enum symbol_detail detail);

/** JIT code reuses addresses: turn a location in an OBJECT_JIT into that of the code that was there at @time. */
struct location symbolizer_pin(struct symbolizer *symbolizer, struct location location, uint64_t time);

/** Fill @frames, innermost first; the last is the real function. Returns how many, 0 if the location has no name. */
size_t symbolizer_lookup(struct symbolizer *symbolizer, struct location location, enum symbol_detail detail,
			 struct frame frames[static FRAMES_MAX]);

/** Demangled if that is on, and escaped. The work is done on first use, so ask only for names that are shown. */
const char *symbolizer_name(struct symbolizer *symbolizer, const struct function *function);

enum naming_state {
	NAMING_OK,
	NAMING_UNVERIFIED, /* named from its path, because the recording has no identity to check */
	NAMING_STRIPPED,   /* found, but with dynamic symbols at most */
	NAMING_MISSING,	   /* no binary with the recorded identity; for JIT code, no map or dump */
	NAMING_HIDDEN	   /* the kernel hides its addresses */
};

struct naming {
	enum naming_state state;
	const char *explanation; /* one clause: which build id is lacking and where we looked, or with NAMING_OK which
				    part of the DWARF; else NULL */
};

/** How an object's names were found, or why they were not. */
struct naming symbolizer_naming(struct symbolizer *symbolizer, const struct object *object);

/**
 * One clause on what the lookups so far had to do without: binaries, with their build ids and where we looked; parts of
 * DWARF; identities to check. NULL if nothing. Not escaped. Free it.
 */
char *symbolizer_lacks(struct symbolizer *symbolizer);

/** The most that lookups in @object can tell, from whichever source. */
enum symbol_detail symbolizer_detail(struct symbolizer *symbolizer, const struct object *object);

/** The binary that has the code at a location in the kernel, and its @vaddr there. NULL without a vmlinux. */
const struct binary *symbolizer_locate_in_vmlinux(struct symbolizer *symbolizer, struct location location,
						  uint64_t *vaddr);

struct jit_text {
	GBytes *bytes; /* the caller's; NULL unless a jitdump here holds them */
	uint64_t address;
	uint16_t elf_machine;
};

/** The instructions of a function of an OBJECT_JIT. */
struct jit_text symbolizer_jit_text(struct symbolizer *symbolizer, const struct object *object,
				    const struct function *function);
