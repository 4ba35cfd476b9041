/* A report as text, in perf's layout. */
#pragma once

#include "report/views/table/report.h"

/** Print the table of each event or group. False if none has an entry to show. */
bool report_print(const struct report *report, const struct profile *profile, struct labels *labels,
		  struct output *output);
