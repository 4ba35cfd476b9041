/* Blocks of whole records, as they are read from a ring. */
#pragma once

#include "format/record.h"

/** Takes @block, and returns the records in it for which @keeps is true. */
GBytes *block_sift(const struct header *header, GBytes *block,
		   bool (*keeps)(void *context, const struct record *record), void *context);
