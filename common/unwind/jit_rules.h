/* Rules for JIT code, from the unwind records of a jitdump. */
#pragma once

#include "common/symbols/jit_lineage.h"
#include "common/unwind/rule.h"

/** @answer comes in as RULE_NO_DATA for all addresses and times. */
void jit_rule_compile(struct jit_lineage *dumps, uint64_t address, uint64_t time, struct rule_answer *answer);
