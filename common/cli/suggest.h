/* The nearest names to a mistyped one. */
#pragma once

#include <glib.h>

#define SUGGESTION_MAX 3

struct suggestion {
	const char *typed;
	size_t count;
	struct {
		const char *name;
		size_t distance;
	} nearest[SUGGESTION_MAX];
};

/** Start from `(struct suggestion){ .typed = word }`. @candidate is borrowed until suggestion_text(). */
void suggestion_offer(struct suggestion *suggestion, const char *candidate);

/** "; did you mean 'a' or 'b'?", or "" if nothing was near. */
char *suggestion_text(const struct suggestion *suggestion);
