/* DWARF call frame information, as libdw reads it, compiled to rules. */
#pragma once

#include "common/unwind/rule.h"

#include <elfutils/libdw.h>

/** Fill the rule of @answer, and its range as addresses of @cfi, which may be NULL. False if @vaddr is not covered. */
bool cfi_compile(Dwarf_CFI *cfi, const struct architecture *arch, uint64_t vaddr, struct rule_answer *answer);

bool cfi_covers(Dwarf_CFI *cfi, uint64_t vaddr);
