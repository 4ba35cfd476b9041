/* A stable sort by a 64-bit key: several times as fast as qsort() on large tables. Inline, to fix the item's size. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

#define RADIX_BITS 11
#define RADIX_DIGITS (1U << RADIX_BITS)

static inline uint64_t radix_key(const char *item, size_t key_offset)
{
	uint64_t key;

	memcpy(&key, item + key_offset, sizeof(key));
	return key;
}

/** Sort @count items of @size bytes by the uint64_t at @key_offset in each, rising. */
static inline __attribute__((always_inline)) void radix_sort(void *items, size_t count, size_t size, size_t key_offset)
{
	uint64_t varying_bits = 0;
	gboolean sorted = TRUE;
	char *from = items;

	for (size_t i = 1; i < count; i++) {
		uint64_t key = radix_key(from + i * size, key_offset),
			 before = radix_key(from + (i - 1) * size, key_offset);

		varying_bits |= key ^ before;
		sorted &= key >= before;
	}
	if (sorted)
		return;

	g_autofree char *spare = g_malloc_n(count, size);

	for (unsigned shift = 0; shift < 64; shift += RADIX_BITS) {
		if ((varying_bits >> shift) % RADIX_DIGITS == 0)
			continue;

		char *to = from == spare ? items : spare;
		size_t next[RADIX_DIGITS] = { 0 }, total = 0;

		for (size_t i = 0; i < count; i++)
			next[(radix_key(from + i * size, key_offset) >> shift) % RADIX_DIGITS]++;
		for (size_t digit = 0; digit < RADIX_DIGITS; digit++) {
			total += next[digit];
			next[digit] = total - next[digit];
		}
		for (size_t i = 0; i < count; i++)
			memcpy(to + next[(radix_key(from + i * size, key_offset) >> shift) % RADIX_DIGITS]++ * size,
			       from + i * size, size);
		from = to;
	}
	if (from == spare)
		memcpy(items, spare, count * size);
}
