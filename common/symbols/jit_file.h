/*
 * A process's perf map or jitdump, followed as it grows. It is looked for in the process's own root, and read rather
 * than mapped, since its owner may truncate it. For one thread at a time.
 */
#pragma once

#include "common/objects/finder.h"
#include "common/symbols/jit_formats.h"

enum jit_file_kind {
	JIT_PERF_MAP,
	JIT_DUMP
};

struct jit_file {
	struct finder *finder;
	const struct object *object;
	enum jit_file_kind kind;
	struct jit_codes *codes;
	struct jitdump_parser parser;

	uint64_t done_size; /* what the parser has taken */
	uint64_t done_hash; /* of the last of those bytes */
	uint64_t seen_size, seen_change_ns;
	uint64_t read_ns;	 /* when it was last looked at, on the monotonic clock */
	uint64_t complete_until; /* the time of the last sample that needs no new look */
};

/** @object is an OBJECT_JIT. Nothing is read yet. */
void jit_file_init(struct jit_file *file, struct finder *finder, const struct object *object, enum jit_file_kind kind);
void jit_file_deinit(struct jit_file *file);

/** Read what is new, unless that was done a moment ago. Returns whether any code was added. */
bool jit_file_refresh(struct jit_file *file);

/** Likewise, if what was announced by a sample's @time may not have been read. */
bool jit_file_catch_up(struct jit_file *file, uint64_t time);

/** The instructions of @code, which is one of the file's; NULL if it does not hold them. */
GBytes *jit_file_read_code(const struct jit_file *file, const struct jit_code *code);
