/*
 * The files that describe one process's JIT code: its own, then those of the processes that it was forked from,
 * whose code it goes on running. For one thread at a time.
 */
#pragma once

#include "common/symbols/jit_file.h"

#define JIT_GENERATIONS_MAX 8

struct jit_lineage {
	struct jit_file files[JIT_GENERATIONS_MAX];
	size_t count;
};

void jit_lineage_init(struct jit_lineage *lineage, struct finder *finder, const struct object *object,
		      enum jit_file_kind kind);
void jit_lineage_deinit(struct jit_lineage *lineage);

/* As for a jit_file, for each of them. */
bool jit_lineage_refresh(struct jit_lineage *lineage);
bool jit_lineage_catch_up(struct jit_lineage *lineage, uint64_t time);

/** What ran at @address at @time. *@generation is the index of the file that says so. */
struct jit_match jit_lineage_find(const struct jit_lineage *lineage, uint64_t address, uint64_t time,
				  size_t *generation);
