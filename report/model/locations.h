/* Locations interned to dense ids, so that all later work is per distinct location. For one thread at a time. */
#pragma once

#include "common/objects/object.h"

typedef uint32_t location_id;

struct located {
	const struct object *object;
	uint64_t offset;
	enum cpu_mode mode;
};

struct locations;

struct locations *locations_create(void);
void locations_destroy(struct locations *locations);
DEFINE_OWNED(locations)

location_id locations_intern(struct locations *locations, struct location location, enum cpu_mode mode);
size_t locations_count(const struct locations *locations);
/** Valid until the next location is interned. */
const struct located *locations_at(const struct locations *locations, location_id id);

static inline struct location located_location(const struct located *located)
{
	return (struct location){ located->object, located->offset };
}
