/* Tables that give each distinct thing a dense id, from 0, on the per-sample path. All zero is an empty table. */
#pragma once

#include "format/cursor.h"
#include "format/prefetch.h"

/** With this much room, an array of a usual size never moves. It costs only address space until it is used. */
#define GROWING_ROOM (16 << 20)

static inline GArray *growing_array_new(size_t element_size)
{
	return g_array_sized_new(FALSE, FALSE, element_size, GROWING_ROOM / 2 / element_size);
}

struct pair_slot {
	uint64_t wide;
	uint32_t narrow;
	uint32_t id_after; /* the id plus one, so that zero is a free slot */
};

/** For keys of 96 bits. It keeps no list of them: the caller adds its own entry whenever `count` rises. */
struct pair_table {
	struct pair_slot *slots;
	uint32_t mask, count;
};

void pair_table_deinit(struct pair_table *table);
uint32_t pair_table_add(struct pair_table *table, uint64_t wide, uint32_t narrow);
/** Add a key that is not there yet with an id of the caller's choice, below UINT32_MAX. */
void pair_table_put(struct pair_table *table, uint64_t wide, uint32_t narrow, uint32_t id);

static inline uint32_t pair_hash(uint64_t wide, uint32_t narrow)
{
	uint64_t mixed = (wide + narrow * UINT64_C(0xc2b2ae3d27d4eb4f)) * UINT64_C(0x9e3779b97f4a7c15);

	return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93) >> 32;
}

static inline void pair_table_prefetch(const struct pair_table *table, uint64_t wide, uint32_t narrow)
{
	prefetch((const void *)((uintptr_t)table->slots +
				(pair_hash(wide, narrow) & table->mask) * sizeof(struct pair_slot)));
}

/** UINT32_MAX if it is not there. */
static inline uint32_t pair_table_find(const struct pair_table *table, uint64_t wide, uint32_t narrow)
{
	for (uint32_t at = pair_hash(wide, narrow); G_LIKELY(table->slots); at++) {
		const struct pair_slot *slot = &table->slots[at & table->mask];

		if (!slot->id_after || (slot->wide == wide && slot->narrow == narrow))
			return slot->id_after - 1;
	}
	return UINT32_MAX;
}

/** The id of a key, which becomes @new_id if the key is new. */
static inline uint32_t pair_table_intern_as(struct pair_table *table, uint64_t wide, uint32_t narrow, uint32_t new_id)
{
	uint32_t id = pair_table_find(table, wide, narrow);

	if (G_LIKELY(id != UINT32_MAX))
		return id;
	pair_table_put(table, wide, narrow, new_id);
	return new_id;
}

static inline uint32_t pair_table_intern(struct pair_table *table, uint64_t wide, uint32_t narrow)
{
	return pair_table_intern_as(table, wide, narrow, table->count);
}

/** For byte strings, which it keeps. They never move, are aligned to 8 bytes, and are followed by a NUL. */
struct sequence_table {
	struct sequence_slot {
		uint32_t hash, id_after;
	} * slots;
	uint32_t mask, count;
	struct span *entries;
	size_t entry_room;
	GSList *blocks;
	uint8_t *free_at;
	size_t free_size;
};

void sequence_table_deinit(struct sequence_table *table);
/** Make room for @count entries in an empty table, which saves growing it. */
void sequence_table_reserve(struct sequence_table *table, uint32_t count);
uint32_t sequence_table_intern(struct sequence_table *table, const void *bytes, size_t size);

/** Keep @bytes under a new id even if they are there already. Use it for all of a table's entries, or for none. */
uint32_t sequence_table_append(struct sequence_table *table, const void *bytes, size_t size);

/** Faster for a few words, but with a hash of its own: use it for all of a table's entries, or for none. */
uint32_t sequence_table_intern_words(struct sequence_table *table, const uint64_t *words, size_t count);

/* The same in steps, for a caller that has several to intern. */
uint32_t sequence_hash(const void *bytes, size_t size);
uint32_t sequence_table_intern_hashed(struct sequence_table *table, const void *bytes, size_t size, uint32_t hash);

static inline void sequence_table_prefetch(const struct sequence_table *table, uint32_t hash)
{
	prefetch(&table->slots[hash & table->mask]);
}

/** After sequence_table_prefetch(): the entry that @hash probably has, and after that its @bytes. */
static inline void sequence_table_prefetch_entry(const struct sequence_table *table, uint32_t hash, bool bytes)
{
	struct sequence_slot slot = table->slots[hash & table->mask];
	const struct span *entry = &table->entries[slot.hash == hash && slot.id_after ? slot.id_after - 1 : 0];

	prefetch(bytes ? (const void *)entry->bytes : entry);
}

static inline struct span sequence_table_at(const struct sequence_table *table, uint32_t id)
{
	return table->entries[id];
}

/** Equal texts come back as one pointer. */
static inline const char *sequence_table_text(struct sequence_table *table, const char *text, size_t length)
{
	return (const char *)sequence_table_at(table, sequence_table_intern(table, text, length)).bytes;
}
