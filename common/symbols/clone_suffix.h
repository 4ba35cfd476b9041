/* What compilers append to the symbol of a copy or a piece of a function: ".isra.0", ".part.1.cold" and their like. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/** The length of the one suffix that @text starts with, or 0. */
size_t clone_suffix_length(const char *text);

/** Whether @text is suffixes to its end. Only then do they count: a dot is an ordinary part of a name in Go and Java.
 */
bool clone_suffixes_fill(const char *text);

/** Where the suffixes of @symbol start; its end if it has none. */
const char *clone_suffixes_of(const char *symbol);

/** Whether @symbol is a function's unlikely code, which is jumped to and never called. */
bool symbol_is_cold(const char *symbol);

/** Whether @symbol is a piece that was split off a function, so that calls of that function do not all enter it. */
bool symbol_is_piece(const char *symbol);
