/* Locations interned to dense ids, so that all later work is per distinct location. For one thread at a time. */
#pragma once

#include "common/objects/object.h"
#include "report/model/intern.h"

typedef uint32_t location_id;

struct located {
	const struct object *object;
	uint64_t offset;
	enum cpu_mode mode;
};

struct locations {
	struct pair_table table;
	GArray *list; /* struct located */
};

struct locations *locations_create(void);
void locations_destroy(struct locations *locations);
DEFINE_OWNED(locations)

static inline size_t locations_count(const struct locations *locations)
{
	return locations->list->len;
}

static inline location_id locations_intern(struct locations *locations, struct location location, enum cpu_mode mode)
{
	location_id id = pair_table_intern(&locations->table, location.offset,
					   location.object->id * (PERF_RECORD_MISC_CPUMODE_MASK + 1) + mode);

	if (G_UNLIKELY(id == locations_count(locations)))
		g_array_append_vals(locations->list, &(struct located){ location.object, location.offset, mode }, 1);
	return id;
}

/** Valid until the next location is interned. */
static inline const struct located *locations_at(const struct locations *locations, location_id id)
{
	return &g_array_index(locations->list, struct located, id);
}

static inline struct location located_location(const struct located *located)
{
	return (struct location){ located->object, located->offset };
}
