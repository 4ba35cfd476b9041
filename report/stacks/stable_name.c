#include "report/stacks/stable_name.h"

#include "common/symbols/clone_suffix.h"

#include <string.h>

#define HEX_DIGITS "0123456789abcdef"
#define RUST_HASH_DIGITS 16

/* The length of a part that is to be dropped at @text, or 0. */
static size_t unstable_length(const char *text)
{
	if (*text == '.' && clone_suffixes_fill(text))
		return strlen(text);
	if (*text == ' ' && g_str_has_prefix(text, " [clone ."))
		return strchr(text, ']') ? strcspn(text, "]") + 1 : 0;
	if (*text == ' ' && g_str_has_prefix(text, " (.") && g_str_has_suffix(text, ")"))
		return clone_suffix_length(text + 2) ? strlen(text) : 0;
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
