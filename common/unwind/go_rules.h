/* Rules for Go code, from the frame sizes in its function table. */
#pragma once

#include "common/symbols/go_table.h"
#include "common/unwind/rule.h"

/** As cfi_compile(). */
bool go_rule_compile(const struct go_table *table, const struct architecture *arch, uint64_t vaddr,
		     struct rule_answer *answer);
