/*
 * Locations interned to dense ids, so that all later work is per distinct location. For one thread at a time.
 *
 * The table outgrows the CPU's caches, and waiting for it would be half the cost of a sample. So the paths that see
 * every sample prefetch a batch of locations first, and intern them afterwards.
 */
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

/** A load that the compiler cannot widen: one of two fields that were just stored singly would stall the CPU. */
static inline const struct object *located_object_alone(const struct located *located)
{
	return *(const struct object *const volatile *)&located->object;
}

static inline void located_copy(struct located *to, const struct located *from)
{
	to->object = located_object_alone(from);
	to->offset = from->offset;
	to->mode = from->mode;
}

/** With the offset, this tells locations apart. */
static inline uint32_t located_owner(const struct located *located)
{
	return located->object->id * (PERF_RECORD_MISC_CPUMODE_MASK + 1) + located->mode;
}

static inline void locations_prefetch(const struct locations *locations, const struct located *located)
{
	pair_table_prefetch(&locations->table, located->offset, located_owner(located));
}

/** The slow half of locations_intern(). */
location_id locations_add(struct locations *locations, const struct located *located);

static inline location_id locations_intern(struct locations *locations, const struct located *located)
{
	location_id id = pair_table_find(&locations->table, located->offset, located_owner(located));

	return G_LIKELY(id != UINT32_MAX) ? id : locations_add(locations, located);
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
