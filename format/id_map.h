/* A map from 64-bit ids to pointers, for lookups made per sample, where a GHashTable costs several times as much. */
#pragma once

#include <glib.h>
#include <stddef.h>
#include <stdint.h>

struct id_slot {
	uint64_t id;
	void *value; /* NULL in a free slot */
};

/** All zero is empty. To visit the values, walk the slots. */
struct id_map {
	struct id_slot *slots;
	size_t capacity; /* a power of two */
	size_t count;
};

void id_map_deinit(struct id_map *map);
/** For a map that owns its values. */
void id_map_deinit_full(struct id_map *map, GDestroyNotify free_value);

/** @value must not be NULL. It replaces an earlier one. */
void id_map_set(struct id_map *map, uint64_t id, void *value);
void id_map_remove(struct id_map *map, uint64_t id);

static inline size_t id_map_home(const struct id_map *map, uint64_t id)
{
	return ((id ^ id >> 32) * UINT64_C(0x9e3779b97f4a7c15)) >> 32 & (map->capacity - 1);
}

/** The slot that holds @id, or the free one where it belongs. The map must have slots. */
static inline struct id_slot *id_map_slot(const struct id_map *map, uint64_t id)
{
	size_t at = id_map_home(map, id);

	while (map->slots[at].value && map->slots[at].id != id)
		at = (at + 1) & (map->capacity - 1);
	return &map->slots[at];
}

static inline void *id_map_get(const struct id_map *map, uint64_t id)
{
	return map->count ? id_map_slot(map, id)->value : NULL;
}
