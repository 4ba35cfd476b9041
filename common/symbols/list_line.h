/* The lines of kallsyms and of perf maps, as they are written and as people save them. */
#pragma once

#include "common/cli/lines.h"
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

/** A number and the blanks that must follow it. By hand because strtoull() would cost as much as all the rest. */
static inline bool line_take_hex(struct cursor *line, uint64_t *result)
{
	const uint8_t *at = line->at, *digits;
	uint64_t value = 0;

	if (cursor_left(line) > 2 && at[0] == '0' && (at[1] == 'x' || at[1] == 'X'))
		at += 2;
	for (digits = at; at < line->end && g_ascii_isxdigit(*at) && !(value >> 60); at++)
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
