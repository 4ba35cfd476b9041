#include "common/symbols/clone_suffix.h"

#include <glib.h>
#include <string.h>

size_t clone_suffix_length(const char *text)
{
	static const char *const numbered[] = {
		".isra.",  ".constprop.", ".part.",	".cold.",	 ".llvm.",
		".clone.", ".__uniq.",	  ".lto_priv.", ".specialized.", ".localalias."
	};
	static const char *const bare[] = { ".cold", ".localalias", ".argprom", ".argelim", ".retelim" };

	for (size_t i = 0; i < G_N_ELEMENTS(numbered); i++) {
		size_t length = strlen(numbered[i]);

		if (g_str_has_prefix(text, numbered[i]) && g_ascii_isdigit(text[length]))
			return length + strspn(text + length, "0123456789");
	}
	for (size_t i = 0; i < G_N_ELEMENTS(bare); i++)
		if (g_str_has_prefix(text, bare[i]))
			return strlen(bare[i]);
	return 0;
}

bool clone_suffixes_fill(const char *text)
{
	for (size_t length; (length = clone_suffix_length(text));)
		text += length;
	return !*text;
}

const char *clone_suffixes_of(const char *symbol)
{
	const char *dot = strchrnul(symbol + (*symbol == '.'), '.');

	while (!clone_suffixes_fill(dot))
		dot = strchrnul(dot + 1, '.');
	return dot;
}

bool symbol_is_cold(const char *symbol)
{
	return strstr(clone_suffixes_of(symbol), ".cold");
}

bool symbol_is_piece(const char *symbol)
{
	return symbol_is_cold(symbol) || strstr(clone_suffixes_of(symbol), ".part.");
}
