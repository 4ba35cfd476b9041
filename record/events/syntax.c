#include "record/events/syntax.h"

#include "common/cli/options.h"
#include "record/probe/temporary.h"

#include <string.h>

#define BLANKS " \t\r\n"
#define NAME_ENDS ",/{}" BLANKS

static void term_destroy(void *element)
{
	struct term *term = element;

	g_free(term->key);
	g_free(term->value);
	g_free(term);
}

static void phrase_destroy(void *element)
{
	struct phrase *phrase = element;

	g_free(phrase->text);
	g_free(phrase->name);
	g_free(phrase->modifiers);
	g_clear_pointer(&phrase->terms, g_ptr_array_unref);
	g_free(phrase);
}

static void clause_destroy(void *element)
{
	struct clause *clause = element;

	g_ptr_array_unref(clause->phrases);
	g_free(clause->group_name);
	g_free(clause->modifiers);
	g_free(clause);
}

static char *take(const char **at, size_t length)
{
	*at += length;
	return g_strndup(*at - length, length);
}

static bool accept(const char **at, char wanted)
{
	*at += strspn(*at, BLANKS);
	if (**at != wanted)
		return false;
	++*at;
	*at += strspn(*at, BLANKS);
	return true;
}

static bool expected(const char *what, const char *at, GError **error)
{
	return *at ? fail(error, "expected %s at '%s'", what, at) : fail(error, "expected %s at the end", what);
}

/* The length of @text up to one of @ends that is outside quotes and brackets. */
static size_t span_outside_brackets(const char *text, const char *ends)
{
	size_t length = 0, depth = 0;

	for (; text[length] && (depth || !strchr(ends, text[length])); length++) {
		const char *closing_quote = text[length] == '"' ? strchr(text + length + 1, '"') : NULL;

		if (closing_quote)
			length = closing_quote - text;
		else if (strchr("([<", text[length]))
			depth++;
		else if (depth && strchr(")]>", text[length]))
			depth--;
	}
	return length;
}

static bool parse_value(const char **at, char **value, GError **error)
{
	if (**at == '\'') {
		++*at;
		*value = take(at, strcspn(*at, "'"));
		return accept(at, '\'') || expected("a closing quote", *at, error);
	}
	*value = take(at, strcspn(*at, NAME_ENDS));
	return **value || expected("a value", *at, error);
}

static bool parse_terms(const char **at, GPtrArray **terms, char end, GError **error)
{
	*terms = g_ptr_array_new_with_free_func(term_destroy);
	if (**at == end)
		return true;
	do {
		struct term *term = g_new0(struct term, 1);

		g_ptr_array_add(*terms, term);
		term->key = take(at, span_outside_brackets(*at, "=" NAME_ENDS));
		if (!*term->key)
			return expected("a term", *at, error);
		if (accept(at, '=') && !parse_value(at, &term->value, error))
			return false;
	} while (accept(at, ','));
	return **at == end || expected(end ? "',' or '/'" : "','", *at, error);
}

static bool parse_modifiers(const char **at, char **modifiers, GError **error)
{
	*at += **at == ':';
	*modifiers = take(at, strcspn(*at, NAME_ENDS));

	const char *unknown = *modifiers + strspn(*modifiers, MODIFIER_LETTERS);

	return !*unknown || expected("a modifier such as u, k or p", unknown, error);
}

/* The length of the path of a .c or .o file that @text starts with, or 0. */
static size_t program_path_length(const char *text)
{
	for (size_t length = strcspn(text, ",={}:"); length > 2; length--)
		if (text[length - 2] == '.' && strchr("co", text[length - 1]) && strchr(",/}", text[length]))
			return length;
	return 0;
}

/* A breakpoint's size follows a slash, as terms do, but starts with a digit. */
static size_t breakpoint_length(const char *text)
{
	size_t length = strcspn(text, NAME_ENDS);

	if (text[length] == '/' && g_ascii_isdigit(text[length + 1]))
		length += 1 + strcspn(text + length + 1, NAME_ENDS);
	return length;
}

static void parse_name(const char **at, struct phrase *phrase)
{
	size_t length;

	if (temporary_probe_is_meant(*at)) {
		phrase->kind = PHRASE_PROBE;
		length = span_outside_brackets(*at, ",}");
	} else if (g_str_has_prefix(*at, "mem:")) {
		phrase->kind = PHRASE_BREAKPOINT;
		length = breakpoint_length(*at);
	} else if ((length = program_path_length(*at))) {
		phrase->kind = PHRASE_PROGRAM;
	} else {
		length = strcspn(*at, NAME_ENDS);
	}
	phrase->name = take(at, length);
}

static char *cut_modifiers(struct phrase *phrase)
{
	char *colon = strrchr(phrase->name, ':');

	if (!colon || phrase->kind == PHRASE_PROBE || colon[1 + strspn(colon + 1, MODIFIER_LETTERS)])
		return g_strdup("");
	*colon = '\0';
	return g_strdup(colon + 1);
}

static bool parse_phrase(const char **at, GPtrArray *phrases, GError **error)
{
	struct phrase *phrase = g_new0(struct phrase, 1);
	const char *start = *at;

	g_ptr_array_add(phrases, phrase);
	parse_name(at, phrase);
	if (**at != '/')
		phrase->modifiers = cut_modifiers(phrase);
	if (!*phrase->name)
		return expected("an event", start, error);
	if (**at == '/') {
		accept(at, '/');
		if (!parse_terms(at, &phrase->terms, '/', error))
			return false;
		++*at;
		if (!parse_modifiers(at, &phrase->modifiers, error))
			return false;
	}
	phrase->text = g_strndup(start, *at - start);
	return true;
}

static bool parse_clause(const char **at, GPtrArray *clauses, GError **error)
{
	struct clause *clause = g_new0(struct clause, 1);
	size_t name_length = strcspn(*at, ":" NAME_ENDS);

	g_ptr_array_add(clauses, clause);
	clause->phrases = g_ptr_array_new_with_free_func(phrase_destroy);
	clause->is_group = (*at)[name_length] == '{';
	if (!clause->is_group) {
		clause->modifiers = g_strdup("");
		return parse_phrase(at, clause->phrases, error);
	}
	if (name_length)
		clause->group_name = take(at, name_length);
	accept(at, '{');
	do {
		if (!parse_phrase(at, clause->phrases, error))
			return false;
	} while (accept(at, ','));
	if (!accept(at, '}'))
		return expected("',' or '}'", *at, error);
	return parse_modifiers(at, &clause->modifiers, error);
}

GPtrArray *syntax_parse(const char *text, GError **error)
{
	g_autoptr(GPtrArray) clauses = g_ptr_array_new_with_free_func(clause_destroy);
	const char *at = text + strspn(text, BLANKS);

	do {
		if (!parse_clause(&at, clauses, error))
			return NULL;
	} while (accept(&at, ','));
	if (*at) {
		expected("','", at, error);
		return NULL;
	}
	return g_steal_pointer(&clauses);
}

GPtrArray *syntax_parse_terms(const char *text, GError **error)
{
	g_autoptr(GPtrArray) terms = NULL;

	return parse_terms(&text, &terms, '\0', error) ? g_steal_pointer(&terms) : NULL;
}

bool term_number(const struct term *term, uint64_t *number, GError **error)
{
	if (cli_u64(number, term->value ?: "1", NULL))
		return true;
	return fail(error, "'%s' takes a number, not '%s'", term->key, term->value);
}
