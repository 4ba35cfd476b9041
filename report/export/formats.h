/* The formats of `rep export`. Each says what it needs of the profile, and writes a selection. */
#pragma once

#include "report/stacks/selection.h"

struct export_format {
	const char *name;
	struct profile_opts needs;
	bool is_binary;
	void (*write)(struct output *output, const struct selection *selection);
};

extern const struct export_format folded_format, pprof_format, firefox_format;
