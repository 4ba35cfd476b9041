/* Rules for code that no table covers, where its place or its instructions leave no doubt. */
#pragma once

#include "common/objects/binary.h"
#include "common/unwind/rule.h"

/** Whether a return to the address after @vaddr ends a signal handler. */
bool bare_code_is_signal_return(const struct binary *binary, uint64_t vaddr);

/** False if only the frame pointer is left to go by. */
bool bare_code_rule(const struct binary *binary, const struct architecture *arch, uint64_t vaddr,
		    struct unwind_rule *rule);
