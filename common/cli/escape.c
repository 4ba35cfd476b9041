#include "common/cli/escape.h"

#include <stdbool.h>
#include <string.h>

static bool is_harmless(gunichar character)
{
	bool separates_or_overrides = character >= 0x2028 && character <= 0x202e;
	bool isolates = character >= 0x2066 && character <= 0x2069;
	bool forbidden_in_xml = (character & 0xfffe) == 0xfffe;

	return g_unichar_validate(character) && !forbidden_in_xml && !g_unichar_iscntrl(character) &&
	       !separates_or_overrides && !isolates;
}

void escape_append(GString *out, const char *name, size_t length)
{
	const char *end = name + length;

	while (name < end) {
		const char *plain = name;

		while (name < end && *name >= ' ' && *name <= '~')
			name++;
		g_string_append_len(out, plain, name - plain);
		if (name == end)
			break;

		gunichar character = g_utf8_get_char_validated(name, end - name);

		if (is_harmless(character)) {
			g_string_append_unichar(out, character);
			name = g_utf8_next_char(name);
		} else {
			g_string_append_printf(out, "\\x%02x", (unsigned char)*name++);
		}
	}
}

char *escape_name(const char *name)
{
	size_t length = strlen(name);
	GString *out = g_string_sized_new(length);

	escape_append(out, name, length);
	return g_string_free(out, FALSE);
}
