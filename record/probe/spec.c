#include "record/probe/spec.h"

#include <stdlib.h>

bool is_identifier(const char *name)
{
	return (g_ascii_isalpha(*name) || *name == '_') &&
	       !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];
}

/* The first of @stops that is not quoted, escaped or part of "::"; or the end. */
static const char *find_special(const char *text, const char *stops)
{
	bool quoted = false;

	for (; *text; text++) {
		if ((*text == '\\' && text[1]) || (*text == ':' && text[1] == ':'))
			text++;
		else if (*text == '"')
			quoted = !quoted;
		else if (!quoted && strchr(stops, *text))
			break;
	}
	return text;
}

/* Take the text up to one of @stops, without its quotes and backslashes. */
static char *take_name(const char **text, const char *stops)
{
	const char *end = find_special(*text, stops);
	GString *name = g_string_new(NULL);

	for (; *text < end; ++*text) {
		if (**text == '"')
			continue;
		if (**text == '\\' && *text + 1 < end)
			++*text;
		g_string_append_c(name, **text);
	}
	return g_string_free(name, false);
}

static bool take_number(const char **text, int base, uint64_t limit, uint64_t *value)
{
	char *end;

	if (!g_ascii_isdigit(**text))
		return false;
	*value = strtoull(*text, &end, base);
	*text = end;
	return *value <= limit;
}

static bool take_prefix(const char **text, const char *prefix)
{
	if (!g_str_has_prefix(*text, prefix))
		return false;
	*text += strlen(prefix);
	return true;
}

/* Dots alone do not tell: "parse.cold" and "main.work" are functions. */
static bool looks_like_source_file(const char *name)
{
	static const char *const extensions[] = {
		"c",  "h", "cc", "cpp", "cxx", "c++", "C",  "hh", "hpp", "hxx", "inc", "inl",	"ipp", "tcc", "rs",
		"go", "S", "s",	 "asm", "zig", "m",   "mm", "d",  "f",	 "f90", "adb", "swift", "y",   "l",   NULL
	};
	const char *dot = strrchr(name, '.');

	return dot && g_strv_contains(extensions, dot + 1);
}

static bool parse_event_name(struct probe_spec *spec, const char **text, GError **error)
{
	if (*find_special(*text, "=;@+%") != '=')
		return true;
	spec->event = take_name(text, ":=");
	if (take_prefix(text, ":")) {
		spec->group = spec->event;
		spec->event = take_name(text, "=");
	}
	++*text;
	for (int i = 0; i < 2; i++) {
		const char *name = i ? spec->group : spec->event;

		if (name && (!is_identifier(name) || strlen(name) > EVENT_NAME_MAX))
			return fail(error, "'%s' cannot name an event: use up to %d letters, digits and underscores",
				    name, EVENT_NAME_MAX);
	}
	return true;
}

static bool parse_marker(struct probe_spec *spec, const char *text)
{
	if (!take_prefix(&text, "%") && !(g_str_has_prefix(text, "sdt_") && strchr(text, ':') &&
					  !g_ascii_isdigit(strchr(text, ':')[1]) && strchr(text, ':')[1] != ':'))
		return false;
	spec->marker = take_name(&text, ":");
	if (take_prefix(&text, ":")) {
		spec->provider = spec->marker;
		spec->marker = g_strdup(text);
	}
	return true;
}

static bool parse_line(struct probe_spec *spec, const char **text, GError **error)
{
	uint64_t line;

	if (spec->has_lines || !take_number(text, 10, INT_MAX, &line))
		return fail(error, "expected one line number after ':'");
	spec->has_lines = true;
	spec->first_line = spec->last_line = line;
	return true;
}

static void parse_subject(struct probe_spec *spec, const char **text)
{
	const char *number = *text;

	if (g_str_has_prefix(number, "0x") && take_number(&number, 16, UINT64_MAX, &spec->offset)) {
		spec->has_address = true;
		*text = number;
		return;
	}

	char *name = take_name(text, ":;+@%");

	if (**text != '@' && looks_like_source_file(name))
		spec->file = name;
	else
		spec->function = name;
}

static bool parse_modifier(struct probe_spec *spec, const char **text, GError **error)
{
	if (take_prefix(text, ":"))
		return parse_line(spec, text, error);
	if (take_prefix(text, "%return")) {
		spec->is_return = true;
	} else if (take_prefix(text, ";")) {
		spec->line_pattern = g_strdup(*text);
		*text += strlen(*text);
	} else if (spec->function && !spec->file && take_prefix(text, "@")) {
		spec->file = take_name(text, ":;+%");
	} else if (spec->function && take_prefix(text, "+")) {
		if (!take_number(text, 0, UINT32_MAX, &spec->offset))
			return fail(error, "expected an offset after '+'");
	} else {
		return fail(error, "cannot make sense of '%s'", *text);
	}
	return true;
}

static bool check_place(const struct probe_spec *spec, GError **error)
{
	bool by_line = spec->has_lines || spec->line_pattern;
	bool has_offset = spec->offset && !spec->has_address;

	if (spec->function && !*spec->function)
		return fail(error, "a function or a source file must come first");
	if (spec->has_lines + !!spec->line_pattern + has_offset + spec->is_return > 1 || (spec->has_address && by_line))
		return fail(error, "give only one of a line, a pattern, an offset and %%return");
	if (!spec->function && !spec->has_address && !by_line)
		return fail(error, "a source file needs a line, as in '%s:12'", spec->file);
	return true;
}

static bool parse_place(struct probe_spec *spec, const char *text, GError **error)
{
	if (!parse_event_name(spec, &text, error))
		return false;
	spec->place = g_strdup(text);
	if (parse_marker(spec, text))
		return true;
	parse_subject(spec, &text);
	while (*text)
		if (!parse_modifier(spec, &text, error))
			return false;
	if (!check_place(spec, error))
		return false;
	spec->has_lines &= !spec->function || spec->first_line; /* a function's line 0 is its entry */
	return true;
}

static void argument_spec_clear(void *pointer)
{
	struct argument_spec *argument = pointer;

	g_free(argument->name);
	g_free(argument->type);
	g_free(argument->expression);
}

static bool parse_argument(struct probe_spec *spec, const char *text, GError **error)
{
	const char *equals = find_special(text, "=");
	struct argument_spec argument = { .name = *equals ? g_strndup(text, equals - text) : NULL };
	char *expression = argument.expression = g_strdup(*equals ? equals + 1 : text);

	argument.in_user_memory = g_str_has_suffix(expression, "@user") && *expression != '@';
	if (argument.in_user_memory)
		expression[strlen(expression) - strlen("@user")] = '\0';

	size_t length = find_special(expression, ":") - expression;

	if (expression[length])
		argument.type = g_strdup(expression + length + 1);
	expression[length] = '\0';
	g_array_append_val(spec->arguments, argument);
	if (argument.name && !is_identifier(argument.name))
		return fail(error, "'%s' cannot name an argument", argument.name);
	if (!*expression || (argument.type && !*argument.type))
		return fail(error, "the argument '%s' is incomplete", text);
	return true;
}

static struct probe_spec *probe_spec_create(void)
{
	struct probe_spec *spec = g_new0(struct probe_spec, 1);

	spec->arguments = g_array_new(false, false, sizeof(struct argument_spec));
	g_array_set_clear_func(spec->arguments, argument_spec_clear);
	return spec;
}

struct probe_spec *probe_spec_parse(const char *text, GError **error)
{
	static const char blanks[] = " \t\r\n";
	OWNED(probe_spec) spec = probe_spec_create();

	for (const char *at = text + strspn(text, blanks); *at; at += strspn(at, blanks)) {
		g_autofree char *word = g_strndup(at, find_special(at, blanks) - at);

		at += strlen(word);
		if (!(spec->place ? parse_argument : parse_place)(spec, word, error)) {
			g_prefix_error(error, "bad probe '%s': ", text);
			return NULL;
		}
	}
	if (!spec->place) {
		fail(error, "the probe is empty");
		return NULL;
	}
	return g_steal_pointer(&spec);
}

static bool parse_line_range(struct probe_spec *spec, const char *text, GError **error)
{
	uint64_t number;

	parse_subject(spec, &text);
	if (spec->function && take_prefix(&text, "@"))
		spec->file = take_name(&text, ":");
	if (take_prefix(&text, ":") && !parse_line(spec, &text, error))
		return false;
	spec->last_line = INT_MAX;
	if (spec->has_lines && (*text == '+' || *text == '-')) {
		bool is_count = *text++ == '+';

		if (!take_number(&text, 10, INT_MAX, &number) || number < (is_count ? 1 : spec->first_line))
			return fail(error, "the range is empty");
		spec->last_line = is_count ? spec->first_line + number - 1 : number;
	}
	spec->has_lines = true;
	return (!*text && !spec->has_address) || fail(error, "expected FUNCTION[:FIRST[-LAST]] or FILE[:FIRST[-LAST]]");
}

struct probe_spec *probe_spec_parse_lines(const char *text, GError **error)
{
	OWNED(probe_spec) spec = probe_spec_create();

	spec->place = g_strdup(text);
	if (parse_line_range(spec, text, error))
		return g_steal_pointer(&spec);
	g_prefix_error(error, "bad lines '%s': ", text);
	return NULL;
}

void probe_spec_destroy(struct probe_spec *spec)
{
	if (!spec)
		return;
	g_free(spec->place);
	g_free(spec->group);
	g_free(spec->event);
	g_free(spec->function);
	g_free(spec->file);
	g_free(spec->line_pattern);
	g_free(spec->provider);
	g_free(spec->marker);
	g_array_unref(spec->arguments);
	g_free(spec);
}
