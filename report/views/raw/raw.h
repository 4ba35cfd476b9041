/* Views of a recording's records and header as they are, in perf's layouts. */
#pragma once

#include "report/model/inputs.h"
#include "report/output/output.h"

/** --header: the lines between "# ========". With @full (-I), the topology too. */
void raw_print_header(const struct reader *reader, bool full, struct output *output);

/** --header-only, for each of @inputs. */
bool raw_print_headers(struct inputs *inputs, bool full, struct output *output, GError **error);

/** --stats: how many records of each type there are. */
bool raw_print_stats(struct inputs *inputs, struct output *output, GError **error);

/** -D: every record in hex and by field, then the statistics. */
bool raw_print_dump(struct inputs *inputs, struct output *output, GError **error);

/** --tasks: the tree of tasks. With @with_mappings (--mmaps), what each had mapped at its end. */
bool raw_print_tasks(struct inputs *inputs, bool with_mappings, struct output *output, GError **error);

/** -T: each thread's own counts. Fails if they were not recorded. */
bool raw_print_thread_counts(struct inputs *inputs, struct output *output, GError **error);

/** Say where a damaged file ended, and that the view is @doing what comes before. Fails if no sample does. */
bool raw_tell_damage(const struct reader *reader, const char *doing, GError **error);
