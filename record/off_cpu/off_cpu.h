/*
 * --off-cpu: samples of where threads wait, each with the length of its wait as the period.
 *
 * A thread's stack can be dumped only as it leaves its CPU, and the length is known only when it is back. So dumps
 * are held here, and a BPF program reports each wait's end. That program also keeps the cost bounded: past a rate it
 * lets no dump through for a place where the thread has waited before, and reports only sums.
 */
#pragma once

#include "record/events/list.h"

struct off_cpu;

/** Add the event, before the list is configured. */
struct live_event *off_cpu_add_event(struct event_list *events);
/** After the list is configured. */
void off_cpu_shape_event(struct live_event *event, const struct sampling *sampling);

/** @event is open and disabled, and has @ring_bytes on each CPU. The arguments must outlive it. */
struct off_cpu *off_cpu_create(const struct event_list *events, const struct live_event *event,
			       const struct header *header, const struct target *target, size_t ring_bytes,
			       GError **error);
void off_cpu_destroy(struct off_cpu *off_cpu);
DEFINE_OWNED(off_cpu)

/* The rest is safe to use from several threads. */

/** Takes a block of samples, and returns it without the dumps of waits. */
GBytes *off_cpu_take_dumps(struct off_cpu *off_cpu, GBytes *block);

/** Before the end of each round: samples for the waits that had ended by the round before. */
GBytes *off_cpu_collect_ended(struct off_cpu *off_cpu);

/** Give @take samples for what has passed of the waits that have gone on for at least @least_ns. */
void off_cpu_collect_ongoing(struct off_cpu *off_cpu, uint64_t least_ns, void (*take)(void *context, GBytes *block),
			     void *context);

/** Time counts from the moment that the events are enabled, until they are disabled. */
void off_cpu_set_counting(struct off_cpu *off_cpu, bool counting);
