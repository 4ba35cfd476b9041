/* From a C expression, such as request->headers[2].name, to what the kernel is to fetch. */
#pragma once

#include "record/probe/location.h"

struct fetched {
	enum availability availability;
	char *text, *type; /* "+8(%di)" and "s32", if it is available; free both */
	bool is_aggregate; /* then there is no text either */
};

/**
 * @steps is what follows the name of @variable. For the value that a function returns, @variable is that function.
 * False for an expression that is wrong wherever it is used.
 */
bool expression_resolve(struct probe_image *image, struct site *site, Dwarf_Die *variable, const char *steps,
			const struct argument_spec *argument, struct fetched *fetched, GError **error);
