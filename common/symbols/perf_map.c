#include "common/symbols/jit_formats.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char *skip_blanks(const char *at, const char *end)
{
	while (at < end && g_ascii_isspace(*at))
		at++;
	return at;
}

/* Returns where the next field starts, or NULL. */
static const char *read_hex_field(const char *at, const char *end, uint64_t *value)
{
	const char *digits;

	if (end - at > 2 && at[0] == '0' && g_ascii_tolower(at[1]) == 'x')
		at += 2;
	*value = 0;
	for (digits = at; at < end && g_ascii_isxdigit(*at) && !(*value >> 60); at++)
		*value = *value << 4 | g_ascii_xdigit_value(*at);
	return at > digits && at < end && g_ascii_isspace(*at) ? skip_blanks(at, end) : NULL;
}

static void parse_line(struct jit_codes *codes, const char *at, const char *end)
{
	struct jit_code code = { 0 };
	uint64_t size;

	if (end - at >= 3 && memcmp(at, BYTE_ORDER_MARK, 3) == 0)
		at += 3;
	while (end > at && g_ascii_isspace(end[-1]))
		end--;
	if (!(at = read_hex_field(skip_blanks(at, end), end, &code.start)) || !(at = read_hex_field(at, end, &size)) ||
	    size > UINT32_MAX || !*at)
		return;
	code.size = size;
	code.name = g_string_chunk_insert_len(codes->strings, at, end - at);
	jit_codes_add(codes, &code);
}

size_t perf_map_parse(struct jit_codes *codes, struct span bytes, bool at_end)
{
	const char *text = (const char *)bytes.bytes, *newline;
	size_t done = 0;

	while (done < bytes.size && (newline = memchr(text + done, '\n', bytes.size - done))) {
		parse_line(codes, text + done, newline);
		done = newline + 1 - text;
	}
	/* It stays unread too: if the rest of it comes, the whole line wins by being later. */
	if (at_end && done < bytes.size)
		parse_line(codes, text + done, text + bytes.size);
	return done;
}
