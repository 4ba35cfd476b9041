/* Mappings that do not overlap. There is no unmap record: a new mapping replaces what it covers. */
#pragma once

#include "common/objects/object.h"

struct mapping {
	uint64_t start, end;
	uint64_t start_offset; /* the offset in the object that `start` maps */
	const struct object *object;
	bool executable, readable, writable, shared;
};

/** All zero is empty. */
struct address_space {
	struct mapping *mappings; /* rising; shared with a parent or child until one of them changes */
	uint32_t count, capacity;
	uint32_t last_found;
};

void address_space_deinit(struct address_space *space);

/** Make the empty @space a copy of @parent, in constant time. */
void address_space_inherit(struct address_space *space, const struct address_space *parent);

void address_space_add(struct address_space *space, const struct mapping *mapping);
void address_space_remove(struct address_space *space, uint64_t start, uint64_t end);

const struct mapping *address_space_search(struct address_space *space, uint64_t runtime_addr);

/** NULL if nothing is mapped there. */
static inline const struct mapping *address_space_find(struct address_space *space, uint64_t runtime_addr)
{
	if (space->last_found < space->count) {
		const struct mapping *last = &space->mappings[space->last_found];

		if (runtime_addr - last->start < last->end - last->start)
			return last;
	}
	return address_space_search(space, runtime_addr);
}

static inline struct location mapping_locate(const struct mapping *mapping, uint64_t runtime_addr)
{
	return (struct location){ mapping->object, runtime_addr - mapping->start + mapping->start_offset };
}
