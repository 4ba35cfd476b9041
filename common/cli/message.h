/* What the programs say on standard error: one line each, led by the program's name, with control characters escaped.
 */
#pragma once

#include <glib.h>

void say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/** Say what went wrong, and return the exit status for it. */
int say_error(const GError *error);
