/* The pieces of code that a runtime has announced, by address and time. Addresses are reused, so they may overlap. */
#pragma once

#include "format/cursor.h"
#include "format/scope.h"

struct jit_line {
	uint32_t offset; /* in the code, of the first instruction */
	uint32_t line;
	const char *file;
};

struct jit_code {
	uint64_t start, time;
	uint32_t size;	 /* not 0 */
	uint32_t number; /* in the order of announcement */
	const char *name;
	const struct jit_line *lines; /* by rising offset */
	uint32_t line_count;
	uint64_t dump_offset; /* of its instructions in a jitdump, or 0 */
	struct span eh_frame; /* as if it lay after the code, aligned to 8 bytes */
};

/** The code that holds an address at some time, and the times, both included, for which that stays so. */
struct jit_match {
	const struct jit_code *code; /* or NULL */
	uint64_t from, until;
};

/** The runtime's announcements past this many are left out. */
#define JIT_CODE_COUNT_BITS 26

struct jit_codes {
	GPtrArray *by_number; /* struct jit_code */
	GTree *by_place;
	unsigned size_classes; /* a bit for each that is in use */
	GStringChunk *strings;
	GPtrArray *blocks;
	bool has_eh_frames;
};

struct jit_codes *jit_codes_create(void);
void jit_codes_destroy(struct jit_codes *codes);
DEFINE_OWNED(jit_codes)

/** Copies @code but not what it points to. The copy gets its number. */
void jit_codes_add(struct jit_codes *codes, const struct jit_code *code);

/** A copy that lives as long as @codes. */
const void *jit_codes_keep(struct jit_codes *codes, const void *bytes, size_t size);

/** The last code that was put at @address by @time; among equal times, the last announced. */
struct jit_match jit_codes_find(const struct jit_codes *codes, uint64_t address, uint64_t time);
