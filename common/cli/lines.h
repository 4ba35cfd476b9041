/* The lines of a text file, however an editor has saved it. */
#pragma once

#include "format/cursor.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/** The first CR or LF in @text, or NULL. In steps, so that a search for the one never runs far past the other. */
static inline const uint8_t *line_end(struct cursor text)
{
	while (cursor_left(&text)) {
		struct span step = cursor_span(&text, MIN(cursor_left(&text), 256));
		const uint8_t *feed = memchr(step.bytes, '\n', step.size);
		const uint8_t *end = memchr(step.bytes, '\r', feed ? (size_t)(feed - step.bytes) : step.size) ?: feed;

		if (end)
			return end;
	}
	return NULL;
}

/**
 * The lines (struct span) of @text, which may be NULL, without a byte order mark and without white space at their ends.
 * As for a compiler, a line ends at LF, CRLF or CR.
 */
GArray *lines_split(GBytes *text);

/** The same lines as strings. */
GStrv lines_copy(GBytes *text);
