#include "report/views/table/report.h"

#define DEFAULT_GRAPH_PERCENT 0.5
#define DEFAULT_PARENTS "^sys_|^do_page_fault" /* perf's */
#define WIDTH_MAX 4096
#define BRANCH_COLUMNS (COLUMN_BIT(COLUMN_BRANCH_FROM) | COLUMN_BIT(COLUMN_BRANCH_TO) | COLUMN_BIT(COLUMN_BRANCH_FLAGS))

static bool parse_percentage(void *target, const char *value, GError **error)
{
	if (strcmp(value, "relative") != 0 && strcmp(value, "absolute") != 0)
		return fail(error, "'%s' is neither 'relative' nor 'absolute'", value);
	return cli_string(target, value, error);
}

static bool parse_widths(void *target, const char *value, GError **error)
{
	g_auto(GStrv) items = g_strsplit(value, ",", -1);
	unsigned *widths = target;

	for (size_t i = 0; items[i] && i < TABLE_COLUMNS_MAX; i++) {
		if (*items[i] && !cli_uint(&widths[i], items[i], error))
			return false;
		if (widths[i] > WIDTH_MAX)
			return fail(error, "a column is at most %d wide", WIDTH_MAX);
	}
	return true;
}

static bool parse_no_graph(void *target, G_GNUC_UNUSED const char *value, GError **error)
{
	return graph_opts_parse(target, "none", error);
}

#define AT(field) offsetof(struct report_opts, field)

const struct cli_option report_options[] = {
	{ "sort", 's', cli_string, AT(sort), "KEYS", "what makes a row: comm, pid, dso, sym, srcline, cpu and more" },
	{ "fields", 'F', cli_string, AT(fields), "KEYS", "the columns: overhead, sample, period and any sort key" },
	{ "show-nr-samples", 'n', cli_flag, AT(samples), NULL, "add a column of sample counts" },
	{ "show-total-period", 0, cli_flag, AT(periods), NULL, "add a column of periods" },
	{ "show-cpu-utilization", 0, cli_flag, AT(cpu_utilization), NULL, "add the kernel's and the user's shares" },
	{ "field-separator", 't', cli_string, AT(separator), "TEXT", "put this between the fields" },
	{ "column-widths", 'w', parse_widths, AT(widths), "WIDTH,...", "cut or pad the columns; 0 fits one" },
	{ "verbose", 'v', cli_flag, AT(keys.verbose), NULL, "show objects by path, and where functions start" },
	{ "full-source-path", 0, cli_flag, AT(keys.full_source_paths), NULL,
	  "keep the folders in srcline and srcfile" },
	{ "children", 0, cli_choice, AT(children), NULL, "add each function's time with its callees (on with stacks)" },
	{ "call-graph", 'g', graph_opts_parse, AT(graph), "FORM,...",
	  "graph, fractal, flat, folded or none, and details", CLI_OPTIONAL_NEXT },
	{ "no-call-graph", 0, parse_no_graph, AT(graph), NULL, "the same as -g none" },
	{ "inverted", 'G', cli_flag, AT(inverted), NULL, "start call graphs at the callers" },
	{ "parent", 'p', focus_parse_pattern, AT(focus.parents), "REGEX", "add a column of the caller that matches" },
	{ "exclude-other", 'x', cli_flag, AT(focus.only_with_parent), NULL, "leave out samples without such a caller" },
	{ "ignore-callees", 0, focus_parse_pattern, AT(focus.leaves), "REGEX",
	  "count callees as these functions' own" },
	{ "symbol-filter", 0, cli_string, AT(symbol_filter), "TEXT", "leave out rows whose symbol lacks this text" },
	{ "percent-limit", 0, cli_double, AT(least_percent), "PERCENT", "leave out rows and branches below this" },
	{ "percentage", 0, parse_percentage, AT(percentage), "HOW", "with filters: absolute (default) or relative" },
	{ "time-quantum", 0, cli_duration, AT(time_bucket_ns), "TIME", "the step of the time key (100ms)" },
	{ "ns", 0, cli_flag, AT(keys.nanoseconds), NULL, "show the time key with nine decimals" },
	{ "group", 0, cli_choice, AT(group), NULL, "show events side by side (on for recorded groups)" },
	{ "branch-stack", 'b', cli_choice, AT(branches), NULL, "count branches, not samples (on if recorded)" },
	{ "raw-trace", 0, cli_flag, AT(raw_trace), NULL, "show the fields of tracepoints as they are stored" },
	{ "mem-mode", 0, cli_flag, AT(memory), NULL, "show memory accesses, weighed by their cost" },
	{ 0 },
};

/* What the events that take samples have in common, or in any. */
struct traits {
	bool stacks, branches, all_tracepoints, data_sources;
};

static struct traits traits_of(const struct header *header)
{
	struct traits traits = { .all_tracepoints = true };

	for (size_t i = 0; i < header->events->len; i++) {
		const struct event *event = header_event(header, i);

		/* perf's dummy event keeps it from showing payloads, but it has none for a command, where rec does. */
		if (event_is_dummy(event) && header->events->len > 1) {
			traits.all_tracepoints &= event->attr.enable_on_exec;
			continue;
		}
		traits.stacks |= event_has(event, PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
		traits.branches |= event_has(event, PERF_SAMPLE_BRANCH_STACK) &&
				   !(event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
		traits.all_tracepoints &= event->attr.type == PERF_TYPE_TRACEPOINT &&
					  event_has(event, PERF_SAMPLE_RAW) && header->features[FEATURE_TRACING_DATA];
		traits.data_sources |= event_has(event, PERF_SAMPLE_DATA_SRC);
	}
	return traits;
}

static bool check_traits(const struct report_opts *opts, struct traits traits, GError **error)
{
	if (!traits.stacks && ((opts->graph.asked && opts->graph.form != GRAPH_NONE) || opts->inverted))
		return fail(error, "call graphs need stacks, and the recording has none; record with -g");
	if (!traits.branches && opts->branches == CHOICE_YES)
		return fail(error, "the recording has no branch stacks; record with -b");
	if (!traits.data_sources && opts->memory)
		return fail(error, "the recording has no memory accesses; record with -d");
	if (!opts->time_bucket_ns)
		return fail(error, "--time-quantum must be above 0");
	return true;
}

static const char *default_sort(const struct report *report, struct traits traits)
{
	if (report->profile.branches)
		return "comm,dso_from,symbol_from,symbol_to,cycles";
	if (report->opts.memory)
		return "local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,local_ins_lat,"
		       "local_p_stage_cyc";
	return traits.all_tracepoints ? "trace" : "comm,dso,symbol";
}

/* As in perf: a list that starts with + adds to the default, and -s orders the rows whatever -F shows. */
static bool lay_out(struct report *report, const struct header *header, GError **error)
{
	const struct report_opts *opts = &report->opts;
	bool own_fields = opts->fields && *opts->fields != '+';
	bool own_sort = opts->sort ? *opts->sort != '+' : own_fields;
	bool heaviest_first = !own_fields && !(opts->sort && strstr(opts->sort, "overhead"));
	const char *overhead = heaviest_first && report->histogram.children ? "overhead_children,overhead" : "overhead";
	const char *shown[] = {
		own_fields ? opts->fields : overhead,
		!own_fields && opts->cpu_utilization ? "overhead_sys,overhead_us" : "",
		!own_fields && opts->samples ? "sample" : "",
		!own_fields && opts->periods ? "period" : "",
		!own_fields && opts->fields ? opts->fields + 1 : "",
	};
	const char *ranking[] = {
		heaviest_first ? overhead : "",
		own_sort ? "" : report->default_sort,
		opts->sort ? opts->sort + !own_sort : "",
		opts->focus.parents ? "parent" : "",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(shown); i++)
		if (!table_layout_add(&report->layout, shown[i], header, error))
			return false;
	for (size_t i = 0; i < G_N_ELEMENTS(ranking); i++)
		if (!table_layout_rank_by(&report->layout, ranking[i], header, error))
			return false;
	return true;
}

static bool ask_profile(struct report *report, bool has_stacks, GError **error)
{
	struct focus_opts *focus = &report->histogram.focus;
	bool shows_frames = report->histogram.children || report->histogram.graphs;

	if (!focus->parents && table_layout_find(&report->layout, "parent"))
		focus->parents = DEFAULT_PARENTS;
	if (!has_stacks && (focus->parents || focus->leaves))
		return fail(error, "%s needs stacks, and the recording has none; record with -g",
			    focus->parents ? "the parent key" : "--ignore-callees");
	if (shows_frames)
		report->profile.detail = report->opts.graph.by_line ? DETAIL_LINES : DETAIL_INLINES;
	report->profile.stacks = shows_frames || focus->parents || focus->leaves;
	table_layout_ask(&report->layout, &report->profile);
	return true;
}

static bool check_layout(const struct report *report, GError **error)
{
	const struct table_layout *layout = &report->layout;

	if (report->profile.columns & BRANCH_COLUMNS && !report->profile.branches)
		return fail(error, "the keys of branches need a recording made with -b, and --branch-stack");
	if (report->opts.symbol_filter && !table_layout_find(layout, "symbol"))
		return fail(error, "--symbol-filter needs the sym key");
	if (report->opts.focus.only_with_parent && !table_layout_find(layout, "parent"))
		return fail(error, "--exclude-other needs --parent");
	if (report->opts.hierarchy &&
	    (!layout->level_count || table_layout_keys(layout) + 1 == UINT64_C(1) << layout->count))
		return fail(error, "--hierarchy needs a key and a measure, such as overhead");
	return layout->count || fail(error, "the table has no columns");
}

bool report_init(struct report *report, const struct report_opts *opts, const struct header *header, GError **error)
{
	struct traits traits = traits_of(header);
	struct graph_opts *graph = &report->opts.graph;

	if (!check_traits(opts, traits, error))
		return false;
	*report = (struct report){ .opts = *opts };
	report->profile.branches = !opts->memory && cli_chosen(opts->branches, traits.branches);
	report->profile.raw_payloads = opts->raw_trace;
	report->profile.by_weight = opts->memory;
	report->profile.time_bucket_ns = opts->time_bucket_ns;
	report->default_sort = default_sort(report, traits);

	bool stacks = traits.stacks && !report->profile.branches;

	report->histogram = (struct histogram_opts){
		.layout = &report->layout,
		.children = stacks && !opts->memory && cli_chosen(opts->children, !opts->hierarchy),
		.graphs = stacks && graph->form != GRAPH_NONE,
		.frames_by_line = stacks && graph->by_line,
		.relative = g_strcmp0(opts->percentage, "relative") == 0,
		.keys = opts->keys,
		.focus = opts->focus,
	};
	if (graph->least_percent < 0)
		graph->least_percent = opts->least_percent > 0 ? opts->least_percent : DEFAULT_GRAPH_PERCENT;
	if (opts->inverted || (graph->callers_first == CHOICE_UNSET && report->histogram.children))
		graph->callers_first = CHOICE_YES;
	return lay_out(report, header, error) && ask_profile(report, stacks, error) && check_layout(report, error);
}

GPtrArray *report_groups(const struct report *report, const struct profile *profile)
{
	GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	const struct profile_event *events = (const struct profile_event *)profile->events->data;
	bool recorded_groups = false;

	for (uint32_t i = 0; i < profile->events->len; i++)
		recorded_groups |= events[i].leader != i;

	bool all_in_one = report->opts.group == CHOICE_YES && !recorded_groups;

	for (uint32_t first = 0, next = 0; first < profile->events->len; first = next) {
		g_autoptr(GArray) group = g_array_new(FALSE, FALSE, sizeof(uint32_t));
		uint64_t samples = 0;

		do {
			if (events[next].taken || !all_in_one)
				g_array_append_val(group, next);
			samples += events[next].taken + events[next].hidden.samples;
		} while (++next < profile->events->len && report->opts.group != CHOICE_NO &&
			 (all_in_one || events[next].leader == first));
		if (samples && group->len)
			g_ptr_array_add(groups, g_steal_pointer(&group));
	}
	return groups;
}

bool report_shows(const struct report *report, const struct histogram *histogram, const struct entry *entry)
{
	bool heavy = report->opts.least_percent <= 0;

	for (size_t member = 0; !heavy && member < histogram->opts.event_count; member++)
		heavy = histogram_share(histogram, member, histogram_weights(histogram, entry, member)->children) >=
			report->opts.least_percent;
	if (!heavy || !report->opts.symbol_filter || !table_layout_find(histogram->opts.layout, "symbol"))
		return heavy;

	struct site site = histogram_site(histogram, entry);
	struct labels *labels = histogram->keys.labels;

	return strstr(labels_name(labels, labels_of(labels, site.location).ids[site.frame]),
		      report->opts.symbol_filter);
}
