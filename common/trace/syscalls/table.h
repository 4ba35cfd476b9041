/* System calls by number, for one machine and its 32-bit tasks. */
#pragma once

#include "common/trace/syscalls/kinds.h"
#include "format/error.h"
#include "format/scope.h"

struct parameter {
	char *label; /* "name: " */
	const struct kind *kind;
};

struct syscall {
	char *name; /* "syscall_600" for a number that we do not know */
	bool returns_address;
	bool is_selected;
	unsigned parameter_count;
	struct parameter parameters[CALL_ARGUMENTS];
};

struct syscall_table;

/** @machine is an ELF e_machine. All calls start out selected. */
struct syscall_table *syscall_table_create(uint16_t machine);
void syscall_table_destroy(struct syscall_table *table);
DEFINE_OWNED(syscall_table)

/** Never NULL. For a number past the table, it is valid until the next call. */
const struct syscall *syscall_table_get(struct syscall_table *table, enum call_abi abi, uint32_t number);

/** Select only what @patterns (char *; may be NULL) name: globs, where '!' before the first excludes them all. */
bool syscall_table_select(struct syscall_table *table, const GPtrArray *patterns, GError **error);
