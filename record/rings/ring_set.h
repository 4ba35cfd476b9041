/* The rings of a recording: on each CPU one for samples, and one for the side band, which they cannot crowd out. */
#pragma once

#include "record/events/list.h"
#include "record/rings/ring.h"

struct ring_sizes {
	size_t samples, side_band; /* per CPU; powers of two */
	size_t fewest_samples;	   /* how far `samples` may shrink if other processes hold the user's locked memory */
};

struct ring_set {
	GPtrArray *samples, *side_band; /* struct ring */
	bool shrunk;			/* the events' wake-up marks may lie beyond the rings' ends */
	GArray *counted_lost;		/* uint64_t per event: what ring_set_put_losses() has accounted for */
};

/** The bytes of rings that we may map for each CPU; SIZE_MAX if there is no limit. */
size_t ring_memory_allowed(size_t cpu_count);

/** Map the rings and point every descriptor of @events, which must outlive the set, at its own. */
struct ring_set *ring_set_create(const struct event_list *events, struct ring_sizes sizes, GError **error);
void ring_set_destroy(struct ring_set *rings);
DEFINE_OWNED(ring_set)

/** Append a LOST_SAMPLES record, as perf does, for each event that has lost samples since the last call. */
void ring_set_put_losses(struct ring_set *rings, const struct event_list *events, const struct header *header,
			 GByteArray *out);

/**
 * The kernel reports a loss only when the next record fits. Append a LOST record for what it has not reported.
 * Call it once, after the last read.
 */
void ring_set_put_unreported(const struct ring_set *rings, const struct event_list *events, const struct header *header,
			     GByteArray *out);
