/* The counts that --stats prints and -D ends with. */
#pragma once

#include "format/reader.h"
#include "report/output/output.h"

/** All zero is empty. */
struct stats {
	GArray *events; /* what each event has, by its index */
};

void stats_deinit(struct stats *stats);
void stats_add(struct stats *stats, const struct record *record);

/** For a @reader that has ended. Says where a damaged file ended, and fails if that left no sample. */
bool stats_print(const struct stats *stats, const struct reader *reader, struct output *output, GError **error);
