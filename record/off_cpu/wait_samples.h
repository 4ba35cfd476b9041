/* Joins reports of waits with the stack dumps that were taken as they began. Not for several threads at once. */
#pragma once

#include "format/sample.h"
#include "record/off_cpu/waits.h"

struct wait_samples;

/** @event is the waiting one in @header. */
struct wait_samples *wait_samples_create(const struct header *header, const struct event *event);
void wait_samples_destroy(struct wait_samples *samples);

/** Keep a copy of one of the event's samples, for the reports that will refer to it. */
void wait_samples_add_dump(struct wait_samples *samples, const struct record *record);

bool wait_samples_has_stack(struct wait_samples *samples, const struct wait_report *report);
/** Takes a sample for a thread's waits at no known place. */
void wait_samples_set_stack(struct wait_samples *samples, const struct wait_report *report, GBytes *sample);

/** Append a sample for the part of @report that lies between @from and @until, and that no earlier one has covered. */
void wait_samples_put(struct wait_samples *samples, const struct wait_report *report, bool goes_on, uint64_t from,
		      uint64_t until, GByteArray *out);
