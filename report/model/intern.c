#include "report/model/intern.h"

#include "common/cli/heap.h"
#include "format/put.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FIRST_CAPACITY 256
#define DENSE_CAPACITY_MIN (1 << 17)
#define BLOCK_SIZE (256 << 10)

/* A small table is kept sparse for speed. In a large one, fresh pages cost more than longer searches. */
static size_t room_in(size_t capacity)
{
	return capacity < DENSE_CAPACITY_MIN ? capacity / 2 : capacity / 4 * 3;
}

/* The capacity to grow to before one more entry is added, or 0 if there is room. */
static size_t next_capacity(uint32_t count, uint32_t mask)
{
	size_t capacity = mask + UINT64_C(1);

	if (count == UINT32_MAX / 2)
		g_error("more than two billion distinct entries in one table");
	return count < room_in(capacity) ? 0 : MAX(2 * capacity, FIRST_CAPACITY);
}

static void *new_slots(size_t count, size_t size)
{
	void *slots = g_malloc_n(count, size);

	heap_populate(slots, count * size);
	return memset(slots, 0, count * size);
}

void pair_table_deinit(struct pair_table *table)
{
	g_free(table->slots);
	*table = (struct pair_table){ 0 };
}

static void place_pair(struct pair_table *table, struct pair_slot slot)
{
	uint32_t at = pair_hash(slot.wide, slot.narrow);

	while (table->slots[at & table->mask].id_after)
		at++;
	table->slots[at & table->mask] = slot;
}

void pair_table_put(struct pair_table *table, uint64_t wide, uint32_t narrow, uint32_t id)
{
	size_t capacity = next_capacity(table->count, table->mask);

	if (capacity) {
		struct pair_table old = *table;

		table->slots = new_slots(capacity, sizeof(struct pair_slot));
		table->mask = capacity - 1;
		for (size_t i = 0; old.slots && i <= old.mask; i++)
			if (old.slots[i].id_after)
				place_pair(table, old.slots[i]);
		g_free(old.slots);
	}
	place_pair(table, (struct pair_slot){ wide, narrow, id + 1 });
	table->count++;
}

uint32_t pair_table_add(struct pair_table *table, uint64_t wide, uint32_t narrow)
{
	pair_table_put(table, wide, narrow, table->count);
	return table->count - 1;
}

void sequence_table_deinit(struct sequence_table *table)
{
	g_free(table->slots);
	g_free(table->entries);
	g_slist_free_full(table->blocks, g_free);
	*table = (struct sequence_table){ 0 };
}

static void grow_sequences(struct sequence_table *table, size_t capacity)
{
	struct sequence_slot *slots = new_slots(capacity, sizeof(*slots));

	for (size_t i = 0; table->slots && i <= table->mask; i++) {
		uint32_t at = table->slots[i].hash;

		if (!table->slots[i].id_after)
			continue;
		while (slots[at & (capacity - 1)].id_after)
			at++;
		slots[at & (capacity - 1)] = table->slots[i];
	}
	g_free(table->slots);
	table->slots = slots;
	table->mask = capacity - 1;
}

void sequence_table_reserve(struct sequence_table *table, uint32_t count)
{
	grow_sequences(table, MAX(UINT64_C(2) << g_bit_storage(count), FIRST_CAPACITY));
}

static struct span keep(struct sequence_table *table, const void *bytes, size_t size)
{
	size_t room = round_up(size + 1, sizeof(uint64_t));

	if (room > table->free_size) {
		table->free_size = MAX(room, BLOCK_SIZE);
		table->free_at = g_malloc(table->free_size);
		if (table->blocks)
			heap_populate(table->free_at, table->free_size);
		table->blocks = g_slist_prepend(table->blocks, table->free_at);
	}

	uint8_t *copy = table->free_at;

	if (size)
		memcpy(copy, bytes, size);
	copy[size] = '\0';
	table->free_at += room;
	table->free_size -= room;
	return (struct span){ copy, size };
}

uint32_t sequence_table_append(struct sequence_table *table, const void *bytes, size_t size)
{
	/* In long strides, since room that is not used costs nothing, and each move leaves a hole. */
	if (G_UNLIKELY(table->count == table->entry_room)) {
		table->entry_room = MAX(8 * table->entry_room, FIRST_CAPACITY);
		table->entries = g_renew(struct span, table->entries, table->entry_room);
	}
	table->entries[table->count] = keep(table, bytes, size);
	return table->count++;
}

uint32_t sequence_hash(const void *bytes, size_t size)
{
	return XXH3_64bits(bytes, size);
}

uint32_t sequence_table_intern(struct sequence_table *table, const void *bytes, size_t size)
{
	return sequence_table_intern_hashed(table, bytes, size, sequence_hash(bytes, size));
}

uint32_t sequence_table_intern_words(struct sequence_table *table, const uint64_t *words, size_t count)
{
	uint32_t hash = 0;

	for (size_t i = 0; i < count; i++)
		hash = pair_hash(words[i], hash);
	return sequence_table_intern_hashed(table, words, count * sizeof(*words), hash);
}

uint32_t sequence_table_intern_hashed(struct sequence_table *table, const void *bytes, size_t size, uint32_t hash)
{
	size_t capacity = next_capacity(table->count, table->mask);

	if (G_UNLIKELY(capacity))
		grow_sequences(table, capacity);
	for (uint32_t at = hash;; at++) {
		struct sequence_slot *slot = &table->slots[at & table->mask];

		if (!slot->id_after) {
			*slot = (struct sequence_slot){ hash, sequence_table_append(table, bytes, size) + 1 };
			return table->count - 1;
		}

		const struct span *entry = &table->entries[slot->id_after - 1];

		if (slot->hash == hash && entry->size == size && (!size || memcmp(entry->bytes, bytes, size) == 0))
			return slot->id_after - 1;
	}
}
