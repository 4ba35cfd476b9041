#include "format/id_map.h"

void id_map_deinit(struct id_map *map)
{
	g_free(map->slots);
	*map = (struct id_map){ 0 };
}

void id_map_deinit_full(struct id_map *map, GDestroyNotify free_value)
{
	for (size_t i = 0; i < map->capacity; i++)
		if (map->slots[i].value)
			free_value(map->slots[i].value);
	id_map_deinit(map);
}

static void grow(struct id_map *map)
{
	struct id_map old = *map;

	map->capacity = MAX(2 * old.capacity, 16);
	map->slots = g_new0(struct id_slot, map->capacity);
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].value)
			*id_map_slot(map, old.slots[i].id) = old.slots[i];
	g_free(old.slots);
}

void id_map_set(struct id_map *map, uint64_t id, void *value)
{
	if (2 * map->count >= map->capacity)
		grow(map);

	struct id_slot *slot = id_map_slot(map, id);

	map->count += !slot->value;
	*slot = (struct id_slot){ id, value };
}

void id_map_remove(struct id_map *map, uint64_t id)
{
	if (!id_map_get(map, id))
		return;

	size_t mask = map->capacity - 1, hole = id_map_slot(map, id) - map->slots;

	/* Move up each later entry that could no longer be reached across the hole. */
	for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
		if (((at - id_map_home(map, map->slots[at].id)) & mask) >= ((at - hole) & mask)) {
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
}
