/* The places that rec stat gives lines of their own: CPUs, cores, sockets or threads. */
#pragma once

#include "format/id_map.h"
#include "record/events/list.h"

enum breakdown {
	BY_NOTHING,
	BY_CPU,
	BY_CORE,
	BY_SOCKET,
	BY_THREAD
};

struct place {
	char *name; /* "CPU0", "S0-D0-C1", "S0" or "make-4120"; escaped */
	unsigned cpu_count;
};

struct place_list {
	enum breakdown breakdown;
	GPtrArray *all;	     /* struct place; empty for BY_NOTHING */
	struct id_map by_id; /* a CPU's number or a tid */
};

void place_list_init(struct place_list *places, enum breakdown breakdown, const struct target *target);
void place_list_deinit(struct place_list *places);

/** Where @descriptor counts. NULL for BY_NOTHING. */
static inline const struct place *place_list_find(const struct place_list *places,
						  const struct event_descriptor *descriptor)
{
	return id_map_get(&places->by_id, places->breakdown == BY_THREAD ? descriptor->tid : descriptor->cpu);
}
