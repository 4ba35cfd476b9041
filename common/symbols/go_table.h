/*
 * The function table of a Go program (.gopclntab), in the forms of Go 1.2, 1.16, 1.18 and 1.20. The runtime needs it,
 * so stripping leaves it in. It only borrows from its binary and never changes. Addresses are the binary's own.
 */
#pragma once

#include "common/objects/binary.h"

struct go_table {
	const struct binary *binary;
	unsigned version; /* the minor number of the first release with its form */
	unsigned instruction_size, word_size;
	uint64_t function_count;
	struct span index, functions, names, units, files, values;
	uint64_t text_vaddr;	 /* what entries count from, since 1.18 */
	uint64_t funcdata_vaddr; /* likewise for a function's further data; 0 if not found */
};

enum go_function_flags {
	GO_WRITES_SP = 2 /* in a way that its frame sizes do not describe */
};

struct go_function {
	const char *name;
	uint64_t entry, end;
	enum go_function_flags flags;					  /* 0 before Go 1.17 */
	uint32_t frame_sizes, file_numbers, line_numbers, inline_indexes; /* for go_table_value(); 0 if it has none */
	uint32_t unit;
	uint64_t inline_tree_vaddr; /* or 0 */
};

/** A value, and the addresses that share it. */
struct go_value {
	int32_t value;
	uint64_t start, end;
};

/** False unless @binary holds Go code. */
bool go_table_init(struct go_table *table, const struct binary *binary);

bool go_table_find(const struct go_table *table, uint64_t vaddr, struct go_function *function);

/** What the list at @values says of @vaddr in @function. Its value is -1 if it says nothing. */
struct go_value go_table_value(const struct go_table *table, const struct go_function *function, uint32_t values,
			       uint64_t vaddr);

/** NULL if unknown. */
const char *go_table_file(const struct go_table *table, const struct go_function *function, uint64_t vaddr);

/** The innermost function inlined at *@vaddr, which then becomes an address of its call. NULL if there is none. */
const char *go_table_inlined(const struct go_table *table, const struct go_function *function, uint64_t *vaddr);
