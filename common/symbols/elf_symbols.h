/* The symbols of an ELF file, by virtual address: .symtab, .dynsym and MiniDebugInfo. */
#pragma once

#include "common/objects/binary.h"
#include "common/symbols/symbol_table.h"

/**
 * A finished table, from @binary and its @debug file, either of which may be NULL. Both must outlive it.
 * For an ET_REL file, @section_addresses gives the address of each of the file's sections by index, and the symbols of
 * those at UINT64_MAX are left out. Otherwise it is NULL.
 */
struct symbol_table *elf_symbols_load(const struct binary *binary, const struct binary *debug,
				      const uint64_t *section_addresses);
