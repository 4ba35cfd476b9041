/* The syntax of a tracepoint's format. libtraceevent's parser can crash on other text, so it is shown none. */
#pragma once

#include <stdbool.h>

/** "name: NAME". */
bool grammar_accepts_name(const char *line);

/** The common fields, a blank line, and the event's own. */
bool grammar_accepts_fields(const char *lines);

/** A quoted format and its arguments, which are C expressions that divide only by constants. */
bool grammar_accepts_print(const char *text);
