#include "common/symbols/jit_lineage.h"

void jit_lineage_init(struct jit_lineage *lineage, struct finder *finder, const struct object *object,
		      enum jit_file_kind kind)
{
	for (lineage->count = 0; object && lineage->count < JIT_GENERATIONS_MAX; object = object->parent)
		jit_file_init(&lineage->files[lineage->count++], finder, object, kind);
}

void jit_lineage_deinit(struct jit_lineage *lineage)
{
	for (size_t i = 0; i < lineage->count; i++)
		jit_file_deinit(&lineage->files[i]);
}

bool jit_lineage_refresh(struct jit_lineage *lineage)
{
	bool grown = false;

	for (size_t i = 0; i < lineage->count; i++)
		grown |= jit_file_refresh(&lineage->files[i]);
	return grown;
}

bool jit_lineage_catch_up(struct jit_lineage *lineage, uint64_t time)
{
	bool grown = false;

	for (size_t i = 0; i < lineage->count; i++)
		grown |= jit_file_catch_up(&lineage->files[i], time);
	return grown;
}

struct jit_match jit_lineage_find(const struct jit_lineage *lineage, uint64_t address, uint64_t time,
				  size_t *generation)
{
	struct jit_match match = jit_codes_find(lineage->files[0].codes, address, time);

	*generation = 0;
	for (size_t i = 1; !match.code && i < lineage->count; i++) {
		match.code = jit_codes_find(lineage->files[i].codes, address, lineage->files[i - 1].object->since).code;
		*generation = match.code ? i : 0;
	}
	/* Before anything was there, the first to come will do: runtimes announce late, and perf's clock is another. */
	if (!match.code && match.until != UINT64_MAX)
		match.code = jit_codes_find(lineage->files[0].codes, address, match.until + 1).code;
	return match;
}
