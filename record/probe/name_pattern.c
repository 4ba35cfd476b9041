#include "record/probe/name_pattern.h"

#include "common/symbols/clone_suffix.h"
#include "common/symbols/demangle.h"

#include <fnmatch.h>
#include <glib.h>

/* Leaves "operator<" alone, and the "<T as Trait>" that a Rust path may start with. */
static char *without_template_arguments(const char *name)
{
	GString *plain = g_string_new(NULL);
	unsigned depth = 0;

	for (const char *at = name; *at; at++) {
		if (!depth && g_str_has_prefix(at, "operator") && !g_ascii_isalnum(at[8]) && at[8] != '_') {
			g_string_append(plain, at);
			break;
		}
		if (*at == '<' && (depth || at > name))
			depth++;
		else if (!depth)
			g_string_append_c(plain, *at);
		else if (*at == '>' && at[-1] != '-')
			depth--;
	}
	if (g_str_has_suffix(plain->str, "::"))
		g_string_truncate(plain, plain->len - 2);
	return g_string_free(plain, false);
}

char *name_last_part(const char *name)
{
	g_autofree char *plain = without_template_arguments(name);
	const char *separator = g_strrstr(plain, "::");
	const char *last = separator ? separator + 2 : plain;
	const char *abi_tag = strstr(last, "[abi:");

	return abi_tag ? g_strndup(last, abi_tag - last) : g_strdup(last);
}

void name_pattern_init(struct name_pattern *pattern, const char *text)
{
	g_autofree char *demangled = demangle(text);

	pattern->text = text;
	pattern->has_wildcards = strpbrk(text, "*?[");
	pattern->last_part = name_last_part(demangled ? demangled : text);
}

void name_pattern_deinit(struct name_pattern *pattern)
{
	g_free(pattern->last_part);
}

/* Go's "main.(*T).Run" and C++'s "operator[]" look like wildcards. */
static bool text_matches(const struct name_pattern *pattern, const char *text, const char *name)
{
	return g_str_equal(text, name) || (pattern->has_wildcards && fnmatch(text, name, 0) == 0);
}

static bool some_tail_matches(const struct name_pattern *pattern, const char *name)
{
	for (const char *separator; !text_matches(pattern, pattern->text, name); name = separator + 2) {
		separator = strstr(name, "::");
		if (!separator || memchr(name + 1, '<', MAX(separator - name, 1) - 1))
			return false;
	}
	return true;
}

bool name_pattern_matches(const struct name_pattern *pattern, const char *name)
{
	if (some_tail_matches(pattern, name))
		return true;
	if (!strpbrk(name, "<["))
		return false;

	g_autofree char *plain = without_template_arguments(name);
	char *abi_tag = strstr(plain, "[abi:");

	if (abi_tag)
		*abi_tag = '\0';
	return some_tail_matches(pattern, plain);
}

bool name_pattern_may_match(const struct name_pattern *pattern, const char *plain_name)
{
	if (pattern->has_wildcards)
		return true;

	size_t length = strlen(pattern->last_part);

	return strncmp(plain_name, pattern->last_part, length) == 0 &&
	       (!plain_name[length] || plain_name[length] == '<');
}

char *symbol_source_name(const char *symbol)
{
	g_autofree char *unversioned = g_strndup(symbol, strcspn(symbol, "@") ?: strlen(symbol));
	char *name = g_strndup(unversioned, clone_suffixes_of(unversioned) - unversioned);
	char *demangled = demangle(name);

	if (!demangled)
		return name;
	g_free(name);
	return demangled;
}

/* Mangling keeps identifiers as they are, which spares demangling nearly all symbols. */
static bool cannot_match_symbol(const struct name_pattern *pattern, const char *symbol)
{
	return !pattern->has_wildcards && !strstr(symbol, pattern->last_part + (*pattern->last_part == '~')) &&
	       !g_str_has_prefix(pattern->last_part, "operator") && *pattern->last_part != '{';
}

bool name_pattern_matches_symbol(const struct name_pattern *pattern, const char *symbol)
{
	if (g_str_equal(pattern->text, symbol))
		return true;
	if (cannot_match_symbol(pattern, symbol))
		return false;
	if (g_str_has_suffix(symbol, "@plt"))
		return g_str_has_suffix(pattern->text, "@plt") && text_matches(pattern, pattern->text, symbol);

	g_autofree char *name = symbol_source_name(symbol);

	if (!symbol_is_piece(symbol))
		return text_matches(pattern, pattern->text, symbol) || name_pattern_matches(pattern, name);
	if (!strstr(pattern->text, ".cold") && !strstr(pattern->text, ".part"))
		return false;

	g_autofree char *piece = g_strconcat(name, clone_suffixes_of(symbol), NULL);

	return name_pattern_matches(pattern, piece);
}
