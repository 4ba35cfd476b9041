/* The table of --hierarchy: an entry for each value of the first key, under each those of the second, and so on. */
#pragma once

#include "report/views/table/report.h"
#include "report/views/table/table.h"

/** Print the headings and entries. @leaves is the histogram of all the keys. False if it has no entry to show. */
bool hierarchy_print(const struct report *report, struct histogram *leaves, const struct table_opts *opts,
		     struct output *output);
