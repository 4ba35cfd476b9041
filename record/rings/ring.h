/* One of the kernel's ring buffers. One thread at a time may read it. */
#pragma once

#include "format/header.h"

struct ring {
	int fd; /* of the event that it was mapped through; borrowed */
	int cpu;
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size;		  /* of `data`; a power of two */
	uint64_t reported_lost;	  /* the sum of the LOST records read so far */
	bool may_have_overflowed; /* at some time it had no room for the largest record */
};

/** On false, errno has the cause. */
bool ring_map(struct ring *ring, size_t size);
void ring_unmap(struct ring *ring);

/**
 * Copy out the records that the ring holds, and give their room back to the kernel. NULL if there are none.
 * Stack dumps lose their unused bytes on the way, which are most of them. @dump_events tells the layout of the
 * samples, and is NULL if none has a dump.
 */
GBytes *ring_read(struct ring *ring, const struct header *dump_events);
