/* Walks a stack dump by rules, and by frame pointer where there are none. */
#pragma once

#include "common/unwind/rule_cache.h"
#include "common/unwind/walk.h"

/** As a stepper's walk(). */
enum cut_cause walk_by_rules(struct walk *walk, struct rule_cache *cache);

/** The rule of the last frame so far, as rule_cache_find() gives it. */
const struct rule_slot *walk_last_rule(const struct walk *walk, struct rule_cache *cache);
