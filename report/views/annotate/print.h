/* An annotation as text, in the layout of `perf annotate --stdio`, after a summary by source line. */
#pragma once

#include "report/output/output.h"
#include "report/views/annotate/annotation.h"

/** What the first column holds. */
enum annotation_measure {
	SHOW_PERCENT,
	SHOW_SAMPLES,
	SHOW_PERIOD
};

struct annotation_heading {
	const char *function, *object, *event; /* escaped */
};

void annotation_print(struct output *output, const struct annotation *annotation, struct annotation_heading heading,
		      enum annotation_measure measure);
