#include "report/views/table/graph_opts.h"

enum part {
	PART_FORM,
	PART_ORDER,
	PART_KEY,
	PART_VALUE
};

/* In perf's order, since a word that is cut short means the first that it starts. */
static const struct word {
	const char *text;
	enum part part;
	int value;
} words[] = {
	{ "none", PART_FORM, GRAPH_NONE },
	{ "graph", PART_FORM, GRAPH_ABSOLUTE },
	{ "flat", PART_FORM, GRAPH_FLAT },
	{ "fractal", PART_FORM, GRAPH_FRACTAL },
	{ "folded", PART_FORM, GRAPH_FOLDED },
	{ "caller", PART_ORDER, CHOICE_YES },
	{ "callee", PART_ORDER, CHOICE_NO },
	{ "function", PART_KEY, false },
	{ "address", PART_KEY, true },
	{ "srcline", PART_KEY, true },
	{ "percent", PART_VALUE, GRAPH_PERCENT },
	{ "period", PART_VALUE, GRAPH_PERIOD },
	{ "count", PART_VALUE, GRAPH_COUNT },
};

static void apply(struct graph_opts *opts, const struct word *word)
{
	switch (word->part) {
	case PART_FORM:
		opts->form = word->value;
		break;
	case PART_ORDER:
		opts->callers_first = word->value;
		break;
	case PART_KEY:
		opts->by_line = word->value;
		break;
	case PART_VALUE:
		opts->value = word->value;
		break;
	}
}

static bool parse_part(struct graph_opts *opts, const char *typed, GError **error)
{
	if (g_ascii_isdigit(*typed) || *typed == '.')
		return opts->least_percent < 0 ? cli_double(&opts->least_percent, typed, error)
					       : cli_uint(&opts->most_chains, typed, error);
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
		if (g_str_has_prefix(words[i].text, typed)) {
			apply(opts, &words[i]);
			return true;
		}
	}
	return fail(error,
		    "'%s' is none of graph, fractal, flat, folded, none, a threshold, caller, callee, "
		    "function, address, srcline, percent, period and count",
		    typed);
}

bool graph_opts_parse(void *target, const char *value, GError **error)
{
	struct graph_opts *opts = target;
	g_auto(GStrv) parts = g_strsplit(value ?: "", ",", -1);

	opts->asked = true;
	opts->least_percent = -1;
	for (char **part = parts; *part; part++)
		if (**part && !parse_part(opts, *part, error))
			return false;
	return true;
}
