#include "common/unwind/rule_cache.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Past either, the cache starts afresh: a recorder may run for months. */
#define RANGES_MAX 400000
#define RULES_MAX 20000

#define SLOT_COUNT (1 << RULE_SLOT_BITS)

struct rule_range {
	uint32_t object_id;
	uint64_t start, end;
	uint64_t from, until;
	uint64_t function;
	const struct unwind_rule *rule;
};

static int compare_ranges(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
	const struct rule_range *a = left, *b = right;

	if (a->object_id != b->object_id)
		return a->object_id < b->object_id ? -1 : 1;
	/* Ranges that overlap are equal, so a search finds the one that holds an offset. */
	return a->end <= b->start ? -1 : a->start >= b->end;
}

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
		.ranges = g_tree_new_full(compare_ranges, NULL, g_free, NULL),
		.rules = g_hash_table_new_full(hash_rule, rules_equal, g_free, NULL),
		.provide = provide,
		.provider = provider,
	};
}

void rule_cache_deinit(struct rule_cache *cache)
{
	g_free(cache->slots);
	g_tree_destroy(cache->ranges);
	g_hash_table_destroy(cache->rules);
}

void rule_cache_clear(struct rule_cache *cache)
{
	memset(cache->slots, 0, SLOT_COUNT * sizeof(*cache->slots));
	g_tree_remove_all(cache->ranges);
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

static const struct rule_range *ask(struct rule_cache *cache, struct location location, uint64_t time)
{
	struct rule_question question = { location, time };
	struct rule_answer answer;
	struct rule_range *range;

	if (!cache->provide(cache->provider, &question, &answer))
		return NULL;
	if (!unwind_rule_is_valid(&answer.rule))
		answer.rule = (struct unwind_rule){ .kind = RULE_NO_DATA };
	if (location.offset < answer.start || location.offset >= answer.end) {
		answer.start = location.offset;
		answer.end = location.offset + 1;
	}
	if (g_tree_nnodes(cache->ranges) >= RANGES_MAX || g_hash_table_size(cache->rules) >= RULES_MAX)
		rule_cache_clear(cache);
	range = g_new(struct rule_range, 1);
	*range = (struct rule_range){ location.object->id,
				      answer.start,
				      answer.end,
				      answer.from,
				      answer.until,
				      answer.function,
				      intern_rule(cache, &answer.rule) };
	while (g_tree_remove(cache->ranges, range))
		continue;
	g_tree_insert(cache->ranges, range, range);
	return range;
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
	range = g_tree_lookup(cache->ranges,
			      &(struct rule_range){ location.object->id, location.offset, location.offset + 1 });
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
