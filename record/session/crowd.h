/*
 * Targets with more threads than there are descriptors. Each event needs one for every thread on every CPU, which
 * 5,000 threads exhaust on a few CPUs. So the events watch whole CPUs instead, and the others' records are dropped.
 */
#pragma once

#include "format/record.h"
#include "record/target/target.h"

/** Whether @event_count events fit on @target's threads, with the descriptor limit raised as far as it goes. */
bool crowd_fits_descriptors(const struct target *target, size_t event_count);

struct crowd;

/** NULL if we may not watch whole CPUs. With @inherits, new children belong to the crowd. */
struct crowd *crowd_create(const struct target *target, bool inherits);
void crowd_destroy(struct crowd *crowd);

/** What to open the events on. */
const struct target *crowd_cpus(const struct crowd *crowd);

/** Takes @block, and returns it without the records of other tasks. Safe to use from several threads. */
GBytes *crowd_sift(struct crowd *crowd, const struct header *header, GBytes *block);
