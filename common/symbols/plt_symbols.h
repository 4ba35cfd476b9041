/* Names for the entries of a binary's procedure linkage tables: "target@plt", and the section's own for the rest. */
#pragma once

#include "common/objects/binary.h"
#include "common/symbols/symbol_table.h"

bool section_is_plt(const struct section *section);

/** A finished table by virtual address. The binary's @symbols name the targets of indirect functions. */
struct symbol_table *plt_symbols_load(const struct binary *binary, const struct symbol_table *symbols);
