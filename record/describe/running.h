/* Describes the processes of a target that run already. */
#pragma once

#include "format/record.h"
#include "record/target/target.h"

/** What is left undescribed of the state before the recording. */
struct synthesis_opts {
	bool no_threads, no_mappings, no_cgroups;
	unsigned patience_ms; /* for one process's mappings; 0 chooses */
};

/** Gives @take the records of each process in turn, so that its files can be held while the next is read. */
void describe_running(const struct target *target, const struct synthesis_opts *opts, bool data_mappings,
		      const struct stamp *stamp, void (*take)(void *context, GByteArray *records), void *context);
