/* JSON for views. Documents with millions of numbers write those themselves, between values from here. */
#pragma once

#include "report/output/output.h"

#include <jansson.h>

/** Append @value, and release it. @flags are jansson's. "<" is escaped, so the text is safe in an HTML script. */
void output_json(struct output *output, json_t *value, size_t flags);

/** Append the members of @object without its braces, and release it. */
static inline void output_json_members(struct output *output, json_t *object)
{
	output_json(output, object, JSON_COMPACT | JSON_EMBED);
}

/** Append element @index of an array of numbers. */
static inline void output_json_element(struct output *output, size_t index, uint64_t value)
{
	if (index)
		text_char(output->text, ',');
	text_unsigned(output->text, value, 0);
	output_drain(output);
}
