/* perf writes its features last, so a killed one leaves none. These stand in for those that perf cannot do without. */
#pragma once

#include "format/record.h"

/** If tracepoints lack their formats, give each one with only the common fields. Returns whether it did. */
bool lost_features_add_formats(struct header *header);

/** One more than the highest CPU in an ID_INDEX record. */
uint32_t lost_features_count_cpus(const struct record *index);

/**
 * Give it @cpu_count CPUs unless it has a count, as perf shows a sample from any higher CPU as one from CPU 0.
 * Also set right the features that other recorders write and perf refuses.
 */
void lost_features_mend(struct header *header, uint32_t cpu_count);
