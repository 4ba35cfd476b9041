/* A comparison as a table or as JSON. */
#pragma once

#include "report/stacks/captions.h"
#include "report/stacks/selection.h"
#include "report/views/diff/comparison.h"

struct difference {
	const struct selection *old, *new;
	const struct captions *captions; /* a change's `function` is one of these */
	const struct comparison *comparison;
	double least_percent;		   /* smaller changes are left out */
	const struct judgement *judgement; /* NULL unless there is a limit */
	double limit_percent;
};

void difference_print(struct output *output, const struct difference *difference);
void difference_print_json(struct output *output, const struct difference *difference);
