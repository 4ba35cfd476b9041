/*
 * Appends to a GString without printf, for text that is made per sample.
 *
 * A width pads with spaces as printf's does: a positive one on the left, a negative one on the right.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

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

/** Exchange the contents, for texts that others point to. */
static inline void text_exchange(GString *a, GString *b)
{
	GString contents = *a;

	*a = *b;
	*b = contents;
}

static inline void text_bytes(GString *text, const void *bytes, size_t size)
{
	if (size)
		memcpy(text_extend(text, size), bytes, size);
}

/** The first @size bytes of @buffer. All of a constant @buffer_size is copied, which takes a few instructions. */
static inline void text_short_copy(GString *text, const char *buffer, size_t buffer_size, size_t size)
{
	text_end_at(text, (char *)memcpy(text_room(text, buffer_size), buffer, buffer_size) + size);
}

/** The text that a value had last, for one that mostly repeats. All zero is empty. */
struct text_memo {
	uint64_t value;
	uint8_t size;
	char text[55];
};

/** Append the text of @value, if @memo has it. */
static inline bool text_recall(GString *text, const struct text_memo *memo, uint64_t value)
{
	if (!memo->size || memo->value != value)
		return false;
	text_short_copy(text, memo->text, sizeof(memo->text), memo->size);
	return true;
}

/** What @text has from @start on is the text of @value. */
static inline void text_remember(const GString *text, size_t start, struct text_memo *memo, uint64_t value)
{
	memo->value = value;
	memo->size = text->len - start <= sizeof(memo->text) ? text->len - start : 0;
	memcpy(memo->text, text->str + start, memo->size);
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

#define HEX_COLUMN_WIDTH 16
/** What text_hex() appends for that width, in place. */
void hex_column(char to[static HEX_COLUMN_WIDTH], uint64_t value);

/** With leading zeros up to @digits. */
void text_unsigned_zeros(GString *text, uint64_t value, int digits);
void text_hex_zeros(GString *text, uint64_t value, int digits);

/** The last six digits of @value, with any leading zeros. */
void text_six_digits(GString *text, uint32_t value);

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
