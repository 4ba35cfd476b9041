#include "report/views/table/report.h"

#include "common/cli/escape.h"
#include "report/views/table/table.h"

#include <inttypes.h>

#define DEFAULT_GRAPH_PERCENT 0.5
#define BRANCH_COLUMNS (COLUMN_BIT(COLUMN_BRANCH_FROM) | COLUMN_BIT(COLUMN_BRANCH_TO) | COLUMN_BIT(COLUMN_BRANCH_FLAGS))

static bool parse_percentage(void *target, const char *value, GError **error)
{
	if (strcmp(value, "relative") != 0 && strcmp(value, "absolute") != 0)
		return fail(error, "'%s' is neither 'relative' nor 'absolute'", value);
	return cli_string(target, value, error);
}

#define AT(field) offsetof(struct report_opts, field)

const struct cli_option report_options[] = {
	{ "sort", 's', cli_string, AT(sort), "KEYS", "what makes a row: comm, pid, dso, sym, srcline, cpu and more" },
	{ "fields", 'F', cli_string, AT(fields), "KEYS", "the columns: overhead, sample, period and any sort key" },
	{ "show-nr-samples", 'n', cli_flag, AT(samples), NULL, "add a column of sample counts" },
	{ "show-total-period", 0, cli_flag, AT(periods), NULL, "add a column of periods" },
	{ "show-cpu-utilization", 0, cli_flag, AT(cpu_utilization), NULL, "add the kernel's and the user's shares" },
	{ "field-separator", 't', cli_string, AT(separator), "TEXT", "put this between the fields" },
	{ "children", 0, cli_choice, AT(children), NULL, "add each function's time with its callees (on with stacks)" },
	{ "call-graph", 'g', graph_opts_parse, AT(graph), "FORM,...",
	  "graph, fractal, flat, folded or none, and details", CLI_OPTIONAL_NEXT },
	{ "inverted", 'G', cli_flag, AT(inverted), NULL, "start call graphs at the callers" },
	{ "percent-limit", 0, cli_double, AT(least_percent), "PERCENT", "leave out rows and branches below this" },
	{ "percentage", 0, parse_percentage, AT(percentage), "HOW", "with filters: absolute (default) or relative" },
	{ "time-quantum", 0, cli_duration, AT(time_bucket_ns), "TIME", "the step of the time key (100ms)" },
	{ "group", 0, cli_choice, AT(group), NULL, "show events side by side (on for recorded groups)" },
	{ "branch-stack", 'b', cli_choice, AT(branches), NULL, "count branches, not samples (on if recorded)" },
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

		if (event_is_dummy(event) && header->events->len > 1)
			continue;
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

/* A list that starts with + adds to the default. */
static bool lay_out(struct report *report, const struct header *header, GError **error)
{
	const struct report_opts *opts = &report->opts;
	bool own_fields = opts->fields && *opts->fields != '+';
	bool own_sort = opts->sort ? *opts->sort != '+' : own_fields;
	bool places_overhead = opts->sort && strstr(opts->sort, "overhead");
	const char *lists[] = {
		!own_fields && !places_overhead && report->histogram.children ? "overhead_children" : "",
		own_fields	  ? opts->fields
		: places_overhead ? ""
				  : "overhead",
		!own_fields && opts->cpu_utilization ? "overhead_sys,overhead_us" : "",
		!own_fields && opts->samples ? "sample" : "",
		!own_fields && opts->periods ? "period" : "",
		opts->fields && !own_fields ? opts->fields + 1 : "",
		own_sort ? "" : report->default_sort,
		opts->sort ? opts->sort + !own_sort : "",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		if (!table_layout_add(&report->layout, lists[i], header, error))
			return false;
	table_layout_ask(&report->layout, &report->profile);
	if (report->profile.columns & BRANCH_COLUMNS && !report->profile.branches)
		return fail(error, "the keys of branches need a recording made with -b, and --branch-stack");
	return report->layout.count || fail(error, "the table has no columns");
}

bool report_init(struct report *report, const struct report_opts *opts, const struct header *header, GError **error)
{
	struct traits traits = traits_of(header);
	struct graph_opts *graph = &report->opts.graph;

	if (!check_traits(opts, traits, error))
		return false;
	*report = (struct report){ .opts = *opts };
	report->profile.branches = !opts->memory && cli_chosen(opts->branches, traits.branches);
	report->profile.by_weight = opts->memory;
	report->profile.time_bucket_ns = opts->time_bucket_ns;
	report->default_sort = default_sort(report, traits);

	bool stacks = traits.stacks && !report->profile.branches;

	report->histogram = (struct histogram_opts){
		.layout = &report->layout,
		.children = stacks && !opts->memory && cli_chosen(opts->children, true),
		.graphs = stacks && graph->form != GRAPH_NONE,
		.frames_by_line = stacks && graph->by_line,
		.relative = g_strcmp0(opts->percentage, "relative") == 0,
	};
	report->profile.stacks = report->histogram.children || report->histogram.graphs;
	if (report->profile.stacks)
		report->profile.detail = graph->by_line ? DETAIL_LINES : DETAIL_INLINES;
	if (graph->least_percent < 0)
		graph->least_percent = opts->least_percent > 0 ? opts->least_percent : DEFAULT_GRAPH_PERCENT;
	if (opts->inverted || (graph->callers_first == CHOICE_UNSET && report->histogram.children))
		graph->callers_first = CHOICE_YES;
	return lay_out(report, header, error);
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

/* A column that a filter has reduced to one value is named once, above the table, unless it is the only key. */
static uint32_t elide_columns(const struct report *report, const struct filter_opts *filter, GString *notes)
{
	const struct {
		const char *key;
		const GPtrArray *allowed;
	} filters[] = { { "comm", filter->comms }, { "dso", filter->dsos }, { "symbol", filter->symbols } };
	uint32_t elided = 0, keys = 0;

	for (size_t i = 0; i < report->layout.count; i++)
		keys |= (uint32_t)(report->layout.columns[i].key != NULL) << i;
	for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
		const struct table_column *column = table_layout_find(&report->layout, filters[i].key);

		if (!column || !filters[i].allowed || filters[i].allowed->len != 1 ||
		    strstr(filters[i].allowed->pdata[0], "://"))
			continue;

		g_autofree char *value = escape_name(filters[i].allowed->pdata[0]);

		g_string_append_printf(notes, "# %s: %s\n", filters[i].key, value);
		elided |= UINT32_C(1) << (column - report->layout.columns);
	}
	return elided == keys ? 0 : elided;
}

static void print_heading(const struct report *report, const struct table *table, struct output *output)
{
	uint64_t period = 0;

	for (size_t i = 0; i < table->histogram->totals->len; i++)
		period += g_array_index(table->histogram->totals, struct weight, i).period;
	text_string(output->text, "# ");
	table_append_title(table->histogram, output->text);
	if (report->opts.memory)
		output_printf(output, "\n# Total weight : %" PRIu64 "\n# Sort order   : %s", period,
			      report->opts.sort ?: report->default_sort);
	else
		output_printf(output, "\n# Event count (approx.): %" PRIu64, period);
	text_string(output->text, "\n#\n# ");
	table_append_headings(table, output->text);
	if (!table->opts.separator) {
		text_string(output->text, "\n# ");
		table_append_rule(table, output->text);
		text_string(output->text, "\n#");
	}
	output_end_line(output);
}

static bool is_shown(const struct report *report, const struct histogram *histogram, const struct entry *entry)
{
	for (size_t member = 0; member < histogram->opts.event_count; member++)
		if (histogram_share(histogram, member, histogram_weights(histogram, entry, member)->children) >=
		    report->opts.least_percent)
			return true;
	return false;
}

static void print_table(const struct report *report, struct histogram *histogram, const struct table_opts *opts,
			struct output *output)
{
	bool quiet = histogram->keys.profile->inputs->opts->quiet;
	size_t count = histogram->entries->len;

	while (count && !is_shown(report, histogram, histogram_entry(histogram, count - 1)))
		count--;

	struct table table = table_fit(histogram, opts, count);
	OWNED(graph) graph = histogram->opts.graphs ? graph_create(histogram, &report->opts.graph, output) : NULL;

	if (!quiet)
		print_heading(report, &table, output);
	for (size_t i = 0; i < count && !output->closed; i++) {
		const struct entry *entry = histogram_entry(histogram, i);

		if (!is_shown(report, histogram, entry))
			continue;
		text_string(output->text, opts->separator ? "" : "  ");
		table_append_entry(&table, entry, output->text);
		output_end_line(output);
		if (graph)
			graph_print(graph, entry);
	}
	text_string(output->text, "\n\n");
}

void report_print(const struct report *report, const struct profile *profile, struct labels *labels,
		  struct output *output)
{
	const struct input_opts *input = profile->inputs->opts;
	g_autoptr(GPtrArray) groups = report_groups(report, profile);
	g_autoptr(GString) notes = g_string_new(NULL);
	struct table_opts table = { report->opts.separator, elide_columns(report, &input->filter, notes),
				    output->colour };

	if (!input->quiet)
		output_printf(output, "%s#\n# Total Lost Samples: %" PRIu64 "\n#\n", notes->str,
			      losses_total(&profile->losses));
	for (size_t i = 0; i < groups->len && !output->closed; i++) {
		const GArray *events = groups->pdata[i];
		struct histogram_opts opts = report->histogram;

		opts.events = (const uint32_t *)events->data;
		opts.event_count = events->len;

		OWNED(histogram) histogram = histogram_create(profile, labels, &opts);

		print_table(report, histogram, &table, output);
	}
}
