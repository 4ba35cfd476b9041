#include "common/cli/lines.h"

static void skip(struct cursor *text, const char *start)
{
	if (cursor_left(text) >= strlen(start) && memcmp(text->at, start, strlen(start)) == 0)
		cursor_take(text, strlen(start));
}

GArray *lines_split(GBytes *text)
{
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct span));
	struct cursor rest = cursor_over_bytes(text, false);

	skip(&rest, BYTE_ORDER_MARK);
	while (cursor_left(&rest)) {
		struct span line = cursor_span(&rest, (line_end(rest) ?: rest.end) - rest.at);

		while (line.size && g_ascii_isspace(line.bytes[line.size - 1]))
			line.size--;
		g_array_append_val(lines, line);
		skip(&rest, "\r");
		skip(&rest, "\n");
	}
	return lines;
}

GStrv lines_copy(GBytes *text)
{
	g_autoptr(GArray) lines = lines_split(text);
	GStrv strings = g_new0(char *, lines->len + 1);

	for (size_t i = 0; i < lines->len; i++) {
		struct span line = g_array_index(lines, struct span, i);

		strings[i] = g_strndup((const char *)line.bytes, line.size);
	}
	return strings;
}
