/*
 * Appends to a GString without printf, for text that is made per sample.
 *
 * A width pads with spaces as printf's does: a positive one on the left, a negative one on the right.
 */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

/** The end of @text, with room for @size bytes behind it. Say how many of them count with text_end_at(). */
static inline char *text_room(GString *text, size_t size)
{
	size_t length = text->len;

	if (G_UNLIKELY(length + size >= text->allocated_len))
		g_string_set_size(text, length + size)->len = length;
	return text->str + length;
}

static inline void text_end_at(GString *text, char *end)
{
	text->len = end - text->str;
	*end = '\0';
}

/** Lengthen @text by @size bytes, for the caller to fill. */
static inline char *text_extend(GString *text, size_t size)
{
	char *start = text_room(text, size);

	text_end_at(text, start + size);
	return start;
}

static inline void text_bytes(GString *text, const void *bytes, size_t size)
{
	if (size)
		memcpy(text_extend(text, size), bytes, size);
}

static inline void text_string(GString *text, const char *string)
{
	text_bytes(text, string, strlen(string));
}

static inline void text_char(GString *text, char character)
{
	*text_extend(text, 1) = character;
}

/** Nothing if @count is not positive. */
static inline void text_repeat(GString *text, char character, ptrdiff_t count)
{
	if (count > 0)
		memset(text_extend(text, count), character, count);
}

static inline void text_padded_bytes(GString *text, const char *bytes, size_t size, int width)
{
	text_repeat(text, ' ', width - (ptrdiff_t)size);
	text_bytes(text, bytes, size);
	text_repeat(text, ' ', -width - (ptrdiff_t)size);
}

static inline void text_padded(GString *text, const char *string, int width)
{
	text_padded_bytes(text, string, strlen(string), width);
}

void text_unsigned(GString *text, uint64_t value, int width);
void text_signed(GString *text, int64_t value, int width);
/** Lower case, without a prefix. */
void text_hex(GString *text, uint64_t value, int width);

/** With leading zeros up to @digits. */
void text_unsigned_zeros(GString *text, uint64_t value, int digits);
void text_hex_zeros(GString *text, uint64_t value, int digits);

/** @value / 10^@decimals, with that many decimals, from 1 to 9. */
void text_fixed(GString *text, uint64_t value, int decimals, int width);

/** Exactly printf's "%*.2f". */
void text_hundredths(GString *text, double value, int width);

/** "%*.2f%%". */
static inline void text_percent(GString *text, double percent, int width)
{
	text_hundredths(text, percent, width);
	text_char(text, '%');
}
