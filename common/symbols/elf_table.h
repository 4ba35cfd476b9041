/* One symbol table section of a binary, read through libelf. For one thread at a time. */
#pragma once

#include "common/objects/binary.h"

struct elf_table {
	Elf *elf;
	Elf_Data *symbols;
	Elf_Data *large_indices; /* of sections, in a file with more than 65,279 */
	struct span names;
	size_t count; /* 0 if the binary has no such table */
};

struct elf_entry {
	GElf_Sym symbol;
	const char *name; /* in the binary's image; not yet touched, so that its page need not be read */
	size_t section;	  /* 0 if it is undefined or absolute */
};

/** @type is SHT_SYMTAB or SHT_DYNSYM. */
struct elf_table elf_table_open(const struct binary *binary, GElf_Word type);
void elf_table_close(struct elf_table *table);

/** False for an entry that has no name or is not there. */
bool elf_table_get(const struct elf_table *table, size_t index, struct elf_entry *entry);
