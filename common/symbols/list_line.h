/* The lines of kallsyms and of perf maps, as they are written and as people save them. */
#pragma once

#include "common/cli/lines.h"
#include "common/cli/text.h"
#include "format/cursor.h"

/** False if there were none. */
static inline bool line_skip_blanks(struct cursor *line)
{
	const uint8_t *start = line->at, *at = start;

	while (at < line->end && g_ascii_isspace(*at))
		at++;
	line->at = at;
	return at > start;
}

static inline void line_trim(struct cursor *line)
{
	size_t mark_size = strlen(BYTE_ORDER_MARK);

	if (cursor_left(line) >= mark_size && memcmp(line->at, BYTE_ORDER_MARK, mark_size) == 0)
		line->at += mark_size;
	line_skip_blanks(line);
	while (line->end > line->at && g_ascii_isspace(line->end[-1]))
		line->end--;
}

/* The top bit of each of @characters that lies from @low to @high. They must be ASCII. */
static inline uint64_t bytes_between(uint64_t characters, uint8_t low, uint8_t high)
{
	return (characters + EACH_BYTE(0x80 - low)) & ~(characters + EACH_BYTE(0x7f - high)) & EACH_BYTE(0x80);
}

static inline bool eight_hex_digits_at(const uint8_t *at, uint32_t *result)
{
	uint64_t characters;

	memcpy(&characters, at, sizeof(characters));
	characters = GUINT64_FROM_BE(characters);

	uint64_t letters = bytes_between(characters | EACH_BYTE('a' - 'A'), 'a', 'f');
	uint64_t value = (characters & EACH_BYTE(0xf)) + 9 * (letters >> 7);

	value = (value | value >> 4) & UINT64_C(0x00ff00ff00ff00ff);
	value = (value | value >> 8) & UINT64_C(0x0000ffff0000ffff);
	*result = value | value >> 16;
	return !(characters & EACH_BYTE(0x80)) && (letters | bytes_between(characters, '0', '9')) == EACH_BYTE(0x80);
}

/** A number and the blanks that must follow it. By hand because strtoull() would cost as much as all the rest. */
static inline bool line_take_hex(struct cursor *line, uint64_t *result)
{
	const uint8_t *at = line->at, *digits;
	uint64_t value = 0;

	if (cursor_left(line) > 2 && at[0] == '0' && (at[1] == 'x' || at[1] == 'X'))
		at += 2;
	digits = at;
	for (uint32_t eight; line->end - at >= 8 && !(value >> 32) && eight_hex_digits_at(at, &eight); at += 8)
		value = value << 32 | eight;
	for (; at < line->end && g_ascii_isxdigit(*at) && !(value >> 60); at++)
		value = value << 4 | ((*at & 0xf) + 9 * (*at >> 6));
	line->at = at;
	*result = value;
	return at > digits && line_skip_blanks(line);
}

/** False where no newline is left in @text. */
static inline bool line_take(struct cursor *text, struct cursor *line)
{
	const uint8_t *newline = line_end(*text);

	if (newline)
		*line = cursor_split(text, newline + 1 - text->at);
	return newline;
}
