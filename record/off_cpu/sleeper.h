/* Samples for threads whose waits began without a dump, such as those that slept before the recording. */
#pragma once

#include "format/sample.h"

#include <sys/types.h>

/** A sample of @event that says nothing but the thread. */
struct sample blank_wait_sample(const struct event *event, pid_t pid, pid_t tid);

/**
 * A SAMPLE record with the stack of a thread that sleeps now; NULL if it runs, or may not be looked at. /proc gives
 * no register but ip and sp, so unwinding ends at the first frame that needs another.
 */
GBytes *sleeper_sample(const struct event *event, pid_t pid, pid_t tid);
