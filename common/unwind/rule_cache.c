#include "common/unwind/rule_cache.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Past either, the cache starts afresh: a recorder may run for months. */
#define RANGES_MAX 400000
#define RULES_MAX 20000

#define SLOT_COUNT (1 << RULE_SLOT_BITS)

#define PAGE_BITS 12

struct rule_range {
	uint64_t start, end;
	uint32_t object_id;
	uint64_t from, until;
	uint64_t function;
	const struct unwind_rule *rule;
};

static guint hash_rule(const void *rule)
{
	return XXH3_64bits(rule, sizeof(struct unwind_rule));
}

static gboolean rules_equal(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct unwind_rule)) == 0;
}

void rule_cache_init(struct rule_cache *cache, rule_provider *provide, void *provider)
{
	*cache = (struct rule_cache){
		.slots = g_new0(struct rule_slot, SLOT_COUNT),
		.rules = g_hash_table_new_full(hash_rule, rules_equal, g_free, NULL),
		.provide = provide,
		.provider = provider,
	};
}

static void forget_ranges(struct rule_cache *cache)
{
	id_map_deinit_full(&cache->pages, (GDestroyNotify)g_array_unref);
	cache->range_count = 0;
}

void rule_cache_deinit(struct rule_cache *cache)
{
	g_free(cache->slots);
	forget_ranges(cache);
	g_hash_table_destroy(cache->rules);
}

void rule_cache_clear(struct rule_cache *cache)
{
	memset(cache->slots, 0, SLOT_COUNT * sizeof(*cache->slots));
	forget_ranges(cache);
	g_hash_table_remove_all(cache->rules);
}

static const struct unwind_rule *intern_rule(struct rule_cache *cache, const struct unwind_rule *rule)
{
	struct unwind_rule *kept = g_hash_table_lookup(cache->rules, rule);

	if (!kept) {
		kept = g_memdup2(rule, sizeof(*rule));
		g_hash_table_add(cache->rules, kept);
	}
	return kept;
}

/* Two objects may share a key, since their ranges say whose they are. */
static uint64_t page_key(struct location location)
{
	return (location.offset >> PAGE_BITS) + ((uint64_t)location.object->id << 32);
}

static const struct rule_range *find_range(const struct rule_cache *cache, struct location location)
{
	const GArray *ranges = id_map_get(&cache->pages, page_key(location));

	for (size_t i = 0; ranges && i < ranges->len; i++) {
		const struct rule_range *range = &g_array_index(ranges, struct rule_range, i);

		if (location.offset - range->start < range->end - range->start &&
		    range->object_id == location.object->id)
			return range;
	}
	return NULL;
}

/* It replaces those that it overlaps. */
static const struct rule_range *add_range(struct rule_cache *cache, struct location location,
					  const struct rule_range *range)
{
	GArray *ranges = id_map_get(&cache->pages, page_key(location));

	if (!ranges) {
		ranges = g_array_new(FALSE, FALSE, sizeof(*range));
		id_map_set(&cache->pages, page_key(location), ranges);
	}
	cache->range_count -= ranges->len;
	for (size_t i = ranges->len; i--;) {
		const struct rule_range *old = &g_array_index(ranges, struct rule_range, i);

		if (old->start < range->end && range->start < old->end && old->object_id == range->object_id)
			g_array_remove_index_fast(ranges, i);
	}
	cache->range_count += g_array_append_vals(ranges, range, 1)->len;
	return &g_array_index(ranges, struct rule_range, ranges->len - 1);
}

static const struct rule_range *ask(struct rule_cache *cache, struct location location, uint64_t time)
{
	struct rule_question question = { location, time };
	struct rule_answer answer;

	if (!cache->provide(cache->provider, &question, &answer))
		return NULL;
	if (!unwind_rule_is_valid(&answer.rule))
		answer.rule = (struct unwind_rule){ .kind = RULE_NO_DATA };
	if (location.offset < answer.start || location.offset >= answer.end) {
		answer.start = location.offset;
		answer.end = location.offset + 1;
	}
	if (cache->range_count >= RANGES_MAX || g_hash_table_size(cache->rules) >= RULES_MAX)
		rule_cache_clear(cache);
	return add_range(cache, location,
			 &(struct rule_range){ answer.start, answer.end, location.object->id, answer.from, answer.until,
					       answer.function, intern_rule(cache, &answer.rule) });
}

static bool is_near_frame(const struct recovery *recovery)
{
	return recovery->kind == RECOVER_AT_FRAME && recovery->offset < 0 && recovery->offset >= INT16_MIN;
}

static void spell_out(struct rule_slot *slot, const struct architecture *arch)
{
	const struct unwind_rule *rule = slot->rule;
	const struct recovery *fp = rule_find_saved(rule, arch->fp);

	if (rule->kind != RULE_STEP || rule->flags & ~(RULE_FRAME_RECORD | RULE_IN_CHAIN) ||
	    rule->frame_address.kind != RECOVER_REGISTER || !is_near_frame(&rule->return_address) ||
	    (fp && !is_near_frame(fp)) || rule_find_saved(rule, arch->sp))
		return;
	slot->base = rule->frame_address.base;
	slot->frame_offset = rule->frame_address.offset;
	slot->return_offset = rule->return_address.offset;
	slot->fp_offset = fp ? fp->offset : 0;
}

const struct rule_slot *rule_cache_fill(struct rule_cache *cache, struct rule_slot *slot,
					const struct architecture *arch, struct location location, uint64_t time)
{
	const struct rule_range *range;

	location.offset = MIN(location.offset, UINT64_MAX - 1);
	range = find_range(cache, location);
	if (!range || time < range->from || time > range->until)
		range = ask(cache, location, time);
	if (!range)
		return NULL;
	if (location.object->kind == OBJECT_JIT)
		slot = &cache->timed;
	*slot = (struct rule_slot){ location.offset, location.object->id + 1, .base = NO_REGISTER,
				    .rule = range->rule };
	if (range->function && location.offset - range->function < 1 << 24)
		slot->into_function = location.offset - range->function;
	spell_out(slot, arch);
	return slot;
}
