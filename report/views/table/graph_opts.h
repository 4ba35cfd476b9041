/* The value of -g. */
#pragma once

#include "common/cli/options.h"

enum graph_form {
	GRAPH_ABSOLUTE,
	GRAPH_FRACTAL,
	GRAPH_FLAT,
	GRAPH_FOLDED,
	GRAPH_NONE
};

enum graph_value {
	GRAPH_PERCENT,
	GRAPH_PERIOD,
	GRAPH_COUNT
};

struct graph_opts {
	bool asked; /* -g was given */
	enum graph_form form;
	double least_percent; /* negative if not given */
	unsigned most_chains; /* for each entry; 0 for all */
	enum cli_choice callers_first;
	bool by_line;
	enum graph_value value;
};

/** Takes any of a form, a threshold and then a limit, an order, a key and a value. */
cli_parser graph_opts_parse;
