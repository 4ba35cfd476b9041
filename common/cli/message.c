#include "common/cli/message.h"

#include "common/cli/escape.h"

#include <stdio.h>
#include <stdlib.h>

void say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_autofree char *line = escape_name(text);

	fprintf(stderr, "%s: %s\n", g_get_prgname() ?: "rep", line);
}

int say_error(const GError *error)
{
	say("%s", error->message);
	return EXIT_FAILURE;
}
