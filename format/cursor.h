/*
 * The bounds-checked reader that all parsing of untrusted bytes goes through.
 *
 * An overrun yields zeros and is remembered, so a decoder keeps the shape of its format and tests `overrun` once,
 * before the values are used. Nothing needs to be aligned.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *at;
	const uint8_t *end;
	bool swapped; /* the bytes are in the other byte order */
	bool overrun;
};

/** An array of u64 that stays where it was read. */
struct words {
	const uint8_t *bytes;
	uint32_t count;
	bool swapped;
};

struct span {
	const uint8_t *bytes;
	size_t size;
};

static inline struct cursor cursor_over(const void *bytes, size_t size, bool swapped)
{
	const uint8_t *start = size ? bytes : (const void *)"";

	return (struct cursor){ .at = start, .end = start + size, .swapped = swapped };
}

/** @bytes may be NULL, which reads as empty. */
static inline struct cursor cursor_over_bytes(GBytes *bytes, bool swapped)
{
	size_t size = 0;
	const void *start = bytes ? g_bytes_get_data(bytes, &size) : NULL;

	return cursor_over(start, size, swapped);
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->end - cursor->at;
}

static inline void cursor_set_overrun(struct cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->overrun = true;
}

/** The next @size bytes, or NULL if fewer remain. */
static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t size)
{
	const uint8_t *start = cursor->at;

	if (G_UNLIKELY(size > cursor_left(cursor))) {
		cursor_set_overrun(cursor);
		return NULL;
	}
	cursor->at += size;
	return start;
}

static inline void cursor_copy(struct cursor *cursor, void *to, size_t size)
{
	if (G_LIKELY(size <= cursor_left(cursor))) {
		memcpy(to, cursor->at, size);
		cursor->at += size;
	} else {
		memset(to, 0, size);
		cursor_set_overrun(cursor);
	}
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	uint8_t value;

	cursor_copy(cursor, &value, sizeof(value));
	return value;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
	uint16_t value;

	cursor_copy(cursor, &value, sizeof(value));
	return cursor->swapped ? __builtin_bswap16(value) : value;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	uint32_t value;

	cursor_copy(cursor, &value, sizeof(value));
	return cursor->swapped ? __builtin_bswap32(value) : value;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	uint64_t value;

	cursor_copy(cursor, &value, sizeof(value));
	return cursor->swapped ? __builtin_bswap64(value) : value;
}

/** An unsigned LEB128 number. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_u8(cursor);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	cursor_set_overrun(cursor);
	return 0;
}

/** @count if that many items of at least @item_size bytes can remain, else 0. Call it before a count sizes anything. */
static inline size_t cursor_bound(struct cursor *cursor, uint64_t count, size_t item_size)
{
	if (G_LIKELY(count <= cursor_left(cursor) / item_size))
		return count;
	cursor_set_overrun(cursor);
	return 0;
}

static inline struct span cursor_span(struct cursor *cursor, uint64_t size)
{
	size = cursor_bound(cursor, size, 1);
	return (struct span){ cursor_take(cursor, size), size };
}

/** A cursor over the next @size bytes alone. It is born overrun if they are not all there. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t size)
{
	struct span part = cursor_span(cursor, size);
	struct cursor split = cursor_over(part.bytes, part.size, cursor->swapped);

	split.overrun = cursor->overrun;
	return split;
}

/** A NUL-terminated string, borrowed; "" if the NUL is missing. */
static inline const char *cursor_string(struct cursor *cursor)
{
	const char *start = (const char *)cursor->at;

	return cursor_take(cursor, strnlen(start, cursor_left(cursor)) + 1) ? start : "";
}

static inline struct words cursor_words(struct cursor *cursor, uint64_t count)
{
	struct words words = { cursor->at, cursor_bound(cursor, count, sizeof(uint64_t)), cursor->swapped };

	cursor->at += words.count * sizeof(uint64_t);
	return words;
}

static inline struct words words_of(const uint64_t *values, size_t count)
{
	return (struct words){ (const uint8_t *)values, count, false };
}

/** @index must be below words.count. */
static inline uint64_t words_at(struct words words, size_t index)
{
	uint64_t value;

	memcpy(&value, words.bytes + index * sizeof(value), sizeof(value));
	return words.swapped ? __builtin_bswap64(value) : value;
}

/** One of the two u32 that a word may hold instead, in the order of memory. */
static inline uint32_t words_half_at(struct words words, size_t index, bool second)
{
	struct cursor half = cursor_over(words.bytes + index * sizeof(uint64_t) + second * sizeof(uint32_t),
					 sizeof(uint32_t), words.swapped);

	return cursor_u32(&half);
}
