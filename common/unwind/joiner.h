/*
 * Completes cut stacks from a thread's other ones.
 *
 * It remembers the latest caller of each frame, known by its function and stack address. Following those
 * links leads through any number of stacks, cut or whole. Its memory is fixed; the links used least give way.
 */
#pragma once

#include "common/unwind/unwinder.h"
#include "common/unwind/walk.h"

struct joiner;

struct joiner *joiner_create(void);
void joiner_destroy(struct joiner *joiner);

/** While it is set, a frame keeps its first caller: that is the nearest for the stacks before it, on a second pass. */
void joiner_set_rehearsing(struct joiner *joiner, bool rehearsing);

/** Learn from @walk, which is cut for @cause, and lengthen it. Returns why it is still cut, and in @end where. */
enum cut_cause joiner_complete(struct joiner *joiner, const struct thread *thread, struct walk *walk,
			       enum cut_cause cause, struct loose_end *end);

/** Append to @walk the callers of @end that are known by now, and move @end. Returns as joiner_complete(). */
enum cut_cause joiner_follow(struct joiner *joiner, struct loose_end *end, struct walk *walk, enum cut_cause cause);
