/* The options of `rep`, and the table that they call for once the recording's events are known. */
#pragma once

#include "report/views/table/graph.h"

struct report_opts {
	const char *sort, *fields, *separator, *percentage, *symbol_filter;
	bool samples, periods, cpu_utilization, memory, inverted, hierarchy, raw_trace;
	enum cli_choice children, group, branches;
	double least_percent;
	uint64_t time_bucket_ns;
	unsigned widths[TABLE_COLUMNS_MAX];
	struct graph_opts graph;
	struct key_opts keys;
	struct focus_opts focus;
};

#define REPORT_OPTS_INIT                                                                                               \
	{                                                                                                              \
		.graph.least_percent = -1, .time_bucket_ns = 100000000                                                 \
	}

/** Fills a struct report_opts. */
extern const struct cli_option report_options[];

struct report {
	struct report_opts opts; /* with the graph's defaults filled in */
	struct table_layout layout;
	struct profile_opts profile;
	struct histogram_opts histogram; /* without its events; it points into this struct */
	const char *default_sort;
};

bool report_init(struct report *report, const struct report_opts *opts, const struct header *header, GError **error);

/** The tables of @profile: for each event or group that has samples, a GArray of its uint32_t events. */
GPtrArray *report_groups(const struct report *report, const struct profile *profile);

/** Whether @entry passes --percent-limit and --symbol-filter. */
bool report_shows(const struct report *report, const struct histogram *histogram, const struct entry *entry);
