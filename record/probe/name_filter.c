#include "record/probe/name_filter.h"

#include <fnmatch.h>

#define FILTER_LENGTH_MAX 4096 /* bounds the recursion */

struct evaluation {
	const char *at;
	const char *name;
	const char *short_name; /* for wildcards without a colon */
	bool malformed;
};

static bool evaluate_any(struct evaluation *state);

static bool take(struct evaluation *state, char symbol)
{
	state->at += strspn(state->at, " \t");
	if (*state->at != symbol)
		return false;
	state->at += !!symbol;
	return true;
}

static bool evaluate_term(struct evaluation *state)
{
	if (take(state, '!'))
		return !evaluate_term(state);
	if (take(state, '(')) {
		bool inner = evaluate_any(state);

		state->malformed |= !take(state, ')');
		return inner;
	}

	g_autofree char *wildcard = g_strndup(state->at, strcspn(state->at, "&|() \t"));

	state->at += strlen(wildcard);
	state->malformed |= !*wildcard;
	return fnmatch(wildcard, strchr(wildcard, ':') ? state->name : state->short_name, 0) == 0;
}

static bool evaluate_all(struct evaluation *state)
{
	bool all = evaluate_term(state);

	while (take(state, '&'))
		all &= evaluate_term(state);
	return all;
}

static bool evaluate_any(struct evaluation *state)
{
	bool any = evaluate_all(state);

	while (take(state, '|'))
		any |= evaluate_all(state);
	return any;
}

bool name_filter_check(const char *filter, GError **error)
{
	struct evaluation state = { filter, "", "" };

	if (strlen(filter) > FILTER_LENGTH_MAX)
		return fail(error, "a filter may have %d characters at most", FILTER_LENGTH_MAX);
	evaluate_any(&state);
	return (!state.malformed && take(&state, '\0')) ||
	       fail(error, "bad filter '%s': expected wildcards, joined with ! & | and parentheses", filter);
}

bool name_filter_matches(const char *filter, const char *name)
{
	return evaluate_any(&(struct evaluation){ filter, name, name });
}

bool name_filter_matches_event(const char *filter, const char *group, const char *event)
{
	g_autofree char *name = g_strconcat(group, ":", event, NULL);

	return evaluate_any(&(struct evaluation){ filter, name, event });
}
