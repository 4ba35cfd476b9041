/*
 * The rules that a provider has given, in bounded memory.
 *
 * A direct-mapped table by location serves nearly every frame. Behind it are the ranges that the answers came with,
 * so the provider is asked once for each row of a table, and page that it spans, rather than for each address.
 */
#pragma once

#include "common/unwind/rule.h"
#include "format/id_map.h"

#define RULE_SLOT_BITS 15

/** Nearly every rule adds to one register and reads two words. That much is spelt out here. */
struct rule_slot {
	uint64_t offset;
	uint32_t object_key; /* its id plus one */
	int32_t frame_offset;
	int16_t return_offset;
	int16_t fp_offset;	     /* 0 if the frame pointer keeps its value */
	uint32_t base : 8;	     /* NO_REGISTER if only the whole rule will do */
	uint32_t into_function : 24; /* the distance from its start; 0 if unknown */
	const struct unwind_rule *rule;
};

struct rule_cache {
	struct rule_slot *slots;
	struct rule_slot timed; /* the last rule of JIT code, which a location alone does not settle */
	struct id_map pages;	/* by object and page: a GArray of the ranges that were asked about there */
	size_t range_count;
	GHashTable *rules;
	rule_provider *provide;
	void *provider;
};

void rule_cache_init(struct rule_cache *cache, rule_provider *provide, void *provider);
void rule_cache_deinit(struct rule_cache *cache);
void rule_cache_clear(struct rule_cache *cache);

const struct rule_slot *rule_cache_fill(struct rule_cache *cache, struct rule_slot *slot,
					const struct architecture *arch, struct location location, uint64_t time);

/** Valid until the next call. NULL if the provider has no answer now. */
static inline const struct rule_slot *rule_cache_find(struct rule_cache *cache, const struct architecture *arch,
						      struct location location, uint64_t time)
{
	uint32_t key = location.object->id + 1;
	uint64_t hash = (location.offset + ((uint64_t)key << 32)) * UINT64_C(0x9e3779b97f4a7c15);
	struct rule_slot *slot = &cache->slots[hash >> (64 - RULE_SLOT_BITS)];

	if (G_LIKELY(slot->offset == location.offset && slot->object_key == key))
		return slot;
	return rule_cache_fill(cache, slot, arch, location, time);
}
