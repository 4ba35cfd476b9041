/*
 * Matching functions by the name that a person would type: with wildcards, and with or without namespaces, template
 * arguments, symbol versions and the suffixes of a compiler's clones.
 */
#pragma once

#include <stdbool.h>

struct name_pattern {
	const char *text;
	bool has_wildcards;
	char *last_part; /* "parse" for "json::Parser<T>::parse<int>" */
};

void name_pattern_init(struct name_pattern *pattern, const char *text);
void name_pattern_deinit(struct name_pattern *pattern);

/** @name is as in the source, with its namespaces. */
bool name_pattern_matches(const struct name_pattern *pattern, const char *name);

/** A quick test on a name without its namespaces: false if name_pattern_matches() would be. */
bool name_pattern_may_match(const struct name_pattern *pattern, const char *plain_name);

/** Clones (.isra, .constprop) match as their function does. Pieces (.cold, .part) match only when they are spelled. */
bool name_pattern_matches_symbol(const struct name_pattern *pattern, const char *symbol);

/** The function as it is called in the source: demangled, and without a version or a clone's suffix. Free it. */
char *symbol_source_name(const char *symbol);

/** A name without namespaces and template arguments. Free it. */
char *name_last_part(const char *name);
