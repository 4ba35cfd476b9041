/* A first pass over a recording, so that --join-stacks can complete a stack from later ones too. */
#pragma once

#include "common/unwind/unwinder.h"
#include "format/reader.h"

/** Reads @reader to its end, or to where it is damaged. */
void rehearse_joins(struct unwinder *unwinder, struct reader *reader, struct object_table *objects);
