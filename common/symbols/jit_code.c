#include "common/symbols/jit_code.h"

/*
 * Code is sorted by class of size, then by the block of that size in which it starts, then by time. What holds an
 * address starts in its block or the one before, so a search looks at two short runs for each class.
 */
#define CLASS_SHIFT(size_class) (8 + 4 * (size_class))

static unsigned class_of(const struct jit_code *code)
{
	unsigned size_class = 0;

	while ((uint64_t)(code->size - 1) >> CLASS_SHIFT(size_class))
		size_class++;
	return size_class;
}

static uint64_t run_of(const struct jit_code *code)
{
	unsigned size_class = class_of(code);

	return (uint64_t)size_class << 56 | code->start >> CLASS_SHIFT(size_class);
}

static int compare_ages(const struct jit_code *a, const struct jit_code *b)
{
	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return (a->number > b->number) - (a->number < b->number);
}

static int compare_places(const void *a, const void *b)
{
	uint64_t left = run_of(a), right = run_of(b);

	return left == right ? compare_ages(a, b) : left < right ? -1 : 1;
}

struct jit_codes *jit_codes_create(void)
{
	struct jit_codes *codes = g_new0(struct jit_codes, 1);

	codes->by_number = g_ptr_array_new_with_free_func(g_free);
	codes->by_place = g_tree_new(compare_places);
	codes->strings = g_string_chunk_new(4096);
	codes->blocks = g_ptr_array_new_with_free_func(g_free);
	return codes;
}

void jit_codes_destroy(struct jit_codes *codes)
{
	if (!codes)
		return;
	g_tree_destroy(codes->by_place);
	g_ptr_array_unref(codes->by_number);
	g_string_chunk_free(codes->strings);
	g_ptr_array_unref(codes->blocks);
	g_free(codes);
}

void jit_codes_add(struct jit_codes *codes, const struct jit_code *code)
{
	struct jit_code *kept;

	if (!code->size || code->start + code->size < code->start || codes->by_number->len >> JIT_CODE_COUNT_BITS)
		return;
	kept = g_memdup2(code, sizeof(*code));
	kept->number = codes->by_number->len;
	g_ptr_array_add(codes->by_number, kept);
	g_tree_insert(codes->by_place, kept, kept);
	codes->size_classes |= 1U << class_of(kept);
	codes->has_eh_frames |= kept->eh_frame.size > 0;
}

const void *jit_codes_keep(struct jit_codes *codes, const void *bytes, size_t size)
{
	void *copy = g_memdup2(bytes, size);

	if (copy)
		g_ptr_array_add(codes->blocks, copy);
	return copy;
}

/* From @node on, within the @run. */
static const struct jit_code *find_holder(GTreeNode *node, GTreeNode *(*advance)(GTreeNode *), uint64_t run,
					  uint64_t address)
{
	for (; node && run_of(g_tree_node_key(node)) == run; node = advance(node)) {
		const struct jit_code *code = g_tree_node_key(node);

		if (address - code->start < code->size)
			return code;
	}
	return NULL;
}

static void search_run(const struct jit_codes *codes, const struct jit_code *probe, uint64_t address,
		       struct jit_match *match)
{
	GTreeNode *later = g_tree_upper_bound(codes->by_place, probe);
	GTreeNode *earlier = later ? g_tree_node_previous(later) : g_tree_node_last(codes->by_place);
	const struct jit_code *code = find_holder(earlier, g_tree_node_previous, run_of(probe), address);

	if (code && (!match->code || compare_ages(code, match->code) > 0)) {
		match->code = code;
		match->from = code->time;
	}
	code = find_holder(later, g_tree_node_next, run_of(probe), address);
	if (code)
		match->until = MIN(match->until, code->time - 1);
}

struct jit_match jit_codes_find(const struct jit_codes *codes, uint64_t address, uint64_t time)
{
	struct jit_match match = { .until = UINT64_MAX };

	for (unsigned left = codes->size_classes; left; left &= left - 1) {
		uint64_t block_size = UINT64_C(1) << CLASS_SHIFT(__builtin_ctz(left));
		struct jit_code probe = { address, time, MIN(block_size, UINT32_MAX), .number = UINT32_MAX };

		search_run(codes, &probe, address, &match);
		probe.start -= block_size;
		search_run(codes, &probe, address, &match);
	}
	return match;
}
