#include "report/stacks/stable_name.h"

#include <stdbool.h>
#include <string.h>

#define HEX_DIGITS "0123456789abcdef"
#define RUST_HASH_DIGITS 16

/* The length of one ".isra.0" or ".cold" at @text, or 0. */
static size_t suffix_length(const char *text)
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

/* Suffixes count only if nothing else follows them: a dot is an ordinary part of a name in Go and Java. */
static bool only_suffixes_follow(const char *text)
{
	for (size_t length; (length = suffix_length(text));)
		text += length;
	return !*text;
}

/* The length of a part that is to be dropped at @text, or 0. */
static size_t unstable_length(const char *text)
{
	if (*text == '.' && only_suffixes_follow(text))
		return strlen(text);
	if (*text == ' ' && g_str_has_prefix(text, " [clone ."))
		return strchr(text, ']') ? strcspn(text, "]") + 1 : 0;
	if (*text == ' ' && g_str_has_prefix(text, " (.") && g_str_has_suffix(text, ")"))
		return suffix_length(text + 2) ? strlen(text) : 0;
	/* Rust's legacy hash, demangled or not, and the crate hashes of its v0 scheme. */
	if ((*text == ':' && g_str_has_prefix(text, "::h")) || (*text == '1' && g_str_has_prefix(text, "17h")))
		return strspn(text + 3, HEX_DIGITS) == RUST_HASH_DIGITS ? 3 + RUST_HASH_DIGITS : 0;
	if (*text == '[') {
		size_t digits = strspn(text + 1, HEX_DIGITS);

		return digits >= 12 && digits <= RUST_HASH_DIGITS && text[1 + digits] == ']' ? digits + 2 : 0;
	}
	return 0;
}

const char *stable_name(GString *out, const char *name)
{
	g_string_truncate(out, 0);
	while (*name) {
		size_t dropped = out->len ? unstable_length(name) : 0;

		if (dropped)
			name += dropped;
		else
			g_string_append_c(out, *name++);
	}
	return out->str;
}
