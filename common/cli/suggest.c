#include "common/cli/suggest.h"

#include <stdint.h>
#include <string.h>

#define LONGEST_COMPARED 96

/* Edits from @a to @b, ignoring case. Swapping two neighbours is one edit, being the commonest slip. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	unsigned char rows[3][LONGEST_COMPARED + 1];

	for (size_t i = 0; i <= a_length; i++) {
		unsigned char *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			int replaced = above[j - 1] + (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]));

			row[j] = MIN(replaced, MIN(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	size_t typed_length = strlen(suggestion->typed), length = strlen(candidate);
	size_t allowed = MAX(typed_length / 3, 1), distance = SIZE_MAX;

	if (MAX(typed_length, length) <= MIN(MIN(typed_length, length) + allowed, LONGEST_COMPARED))
		distance = edit_distance(suggestion->typed, typed_length, candidate, length);
	if (distance > allowed) {
		if (typed_length < 3 || !strstr(candidate, suggestion->typed))
			return;
		distance = allowed + length - typed_length;
	}

	size_t place = 0;

	for (; place < suggestion->count && suggestion->nearest[place].distance <= distance; place++)
		if (strcmp(suggestion->nearest[place].name, candidate) == 0)
			return;
	if (place == SUGGESTION_MAX)
		return;
	suggestion->count = MIN(suggestion->count + 1, SUGGESTION_MAX);
	for (size_t i = suggestion->count - 1; i > place; i--)
		suggestion->nearest[i] = suggestion->nearest[i - 1];
	suggestion->nearest[place].name = candidate;
	suggestion->nearest[place].distance = distance;
}

char *suggestion_text(const struct suggestion *suggestion)
{
	GString *text = g_string_new(NULL);

	size_t count = suggestion->count;

	/* One that is clearly the nearest stands alone. */
	while (count && suggestion->nearest[count - 1].distance > suggestion->nearest[0].distance + 1)
		count--;
	for (size_t i = 0; i < count; i++) {
		gboolean last = i + 1 == count;
		const char *lead = i == 0 ? "; did you mean" : last ? " or" : ",";

		g_string_append_printf(text, "%s '%s'%s", lead, suggestion->nearest[i].name, last ? "?" : "");
	}
	return g_string_free(text, FALSE);
}
