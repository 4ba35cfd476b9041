/* The stack under each line of a trace: it follows the mappings, and names each location once. */
#pragma once

#include "common/symbols/symbolizer.h"
#include "format/sample.h"

struct stacks;

/** The arguments must outlive it. @max_frames is 0 for no limit. */
struct stacks *stacks_create(const struct header *header, struct object_table *objects, struct symbolizer *symbolizer,
			     unsigned max_frames);
void stacks_destroy(struct stacks *stacks);
DEFINE_OWNED(stacks)

/** Takes every record that is no sample. */
void stacks_apply(struct stacks *stacks, const struct record *record);

/** The user frames, one a line. */
void stacks_print(struct stacks *stacks, const struct sample *sample, GString *out);
