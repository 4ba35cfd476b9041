/* The lines of a text file, however an editor has saved it. */
#pragma once

#include "format/cursor.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/**
 * The lines (struct span) of @text, which may be NULL, without a byte order mark and without white space at their ends.
 * As for a compiler, a line ends at LF, CRLF or CR.
 */
GArray *lines_split(GBytes *text);

/** The same lines as strings. */
GStrv lines_copy(GBytes *text);
