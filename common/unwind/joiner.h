/*
 * Completes cut stacks from a thread's earlier ones.
 *
 * It remembers the latest caller of each frame, known by its function and stack address. Following those
 * links leads through any number of stacks, cut or whole. Its memory is fixed; the links used least give way.
 */
#pragma once

#include "common/machine/machine.h"
#include "common/unwind/walk.h"

struct joiner;

struct joiner *joiner_create(void);
void joiner_destroy(struct joiner *joiner);

/** Learn from @walk, which is cut for @cause, and lengthen it. Returns why it is still cut. */
enum cut_cause joiner_complete(struct joiner *joiner, const struct thread *thread, struct walk *walk,
			       enum cut_cause cause);
