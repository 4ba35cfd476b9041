/* The kernel's own walk of the frame pointers, which reaches past the end of a stack dump. */
#pragma once

#include "common/unwind/rule_cache.h"
#include "common/unwind/walk.h"

/** How many entries of @chain come before its user part. */
size_t chain_kernel_length(struct words chain);

/**
 * Go on with @chain where @walk stopped for @cause, if both passed through the same frame record, and for as long as
 * each function keeps one. Returns why the longer stack is cut.
 */
enum cut_cause walk_on_by_chain(struct walk *walk, struct rule_cache *cache, struct words chain, enum cut_cause cause);
