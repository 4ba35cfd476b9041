/* Names from a recording stay text. Escape a name once, where it is first kept for display. */
#pragma once

#include <glib.h>

/** Append @name with control characters, direction overrides and bytes that are not UTF-8 written as \xNN. */
void escape_append(GString *out, const char *name, size_t length);

char *escape_name(const char *name);
