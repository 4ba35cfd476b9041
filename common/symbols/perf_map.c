#include "common/symbols/jit_formats.h"

#include "common/symbols/list_line.h"

/* "START SIZE NAME" */
static void parse_line(struct jit_codes *codes, struct cursor line)
{
	struct jit_code code = { 0 };
	uint64_t size;

	line_trim(&line);
	if (!line_take_hex(&line, &code.start) || !line_take_hex(&line, &size) || size > UINT32_MAX || !*line.at)
		return;
	code.size = size;
	code.name = g_string_chunk_insert_len(codes->strings, (const char *)line.at, cursor_left(&line));
	jit_codes_add(codes, &code);
}

size_t perf_map_parse(struct jit_codes *codes, struct span bytes, bool at_end)
{
	struct cursor text = cursor_over(bytes.bytes, bytes.size, false), line;

	while (line_take(&text, &line))
		parse_line(codes, line);
	/* It stays unread too: if the rest of it comes, the whole line wins by being later. */
	if (at_end)
		parse_line(codes, text);
	return bytes.size - cursor_left(&text);
}
