#include "report/views/table/print.h"

#include "common/cli/escape.h"
#include "report/output/team.h"
#include "report/views/table/hierarchy.h"

#include <inttypes.h>

/* How the entries are dealt to threads. The first have the large graphs. */
#define HEAVY_PARTS 64
#define HEAVY_PART_SIZE 4
#define PART_SIZE 512

struct printer {
	const struct report *report;
	struct output *output;
	struct table_opts table;
	bool quiet;
};

/* A column that a filter has reduced to one value is named once, above the table, unless it is the only key. */
static uint32_t elide_columns(const struct report *report, const struct filter_opts *filter, GString *notes)
{
	const struct {
		const char *key;
		const GPtrArray *allowed;
	} filters[] = { { "comm", filter->comms }, { "dso", filter->dsos }, { "symbol", filter->symbols } };
	uint32_t elided = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
		const struct table_column *column = table_layout_find(&report->layout, filters[i].key);

		if (!column || !filters[i].allowed || filters[i].allowed->len != 1 ||
		    strstr(filters[i].allowed->pdata[0], "://"))
			continue;

		g_autofree char *value = escape_name(filters[i].allowed->pdata[0]);

		g_string_append_printf(notes, "# %s: %s\n", filters[i].key, value);
		elided |= UINT32_C(1) << (column - report->layout.columns);
	}
	return elided == table_layout_keys(&report->layout) ? 0 : elided;
}

static void print_title(const struct printer *printer, const struct histogram *histogram)
{
	const struct report *report = printer->report;
	const char *time = histogram->keys.profile->inputs->opts->filter.time;
	struct output *output = printer->output;
	uint64_t period = 0;

	for (size_t i = 0; i < histogram->totals->len; i++)
		period += g_array_index(histogram->totals, struct weight, i).period;
	text_string(output->text, "# ");
	table_append_title(histogram, output->text);
	if (time)
		output_printf(output, " (time slices: %s)", time);
	if (report->opts.memory)
		output_printf(output, "\n# Total weight : %" PRIu64 "\n# Sort order   : %s\n#\n", period,
			      report->opts.sort ?: report->default_sort);
	else
		output_printf(output, "\n# Event count (approx.): %" PRIu64 "\n#\n", period);
}

static void print_headings(const struct table *table, struct output *output)
{
	text_string(output->text, "# ");
	table_append_headings(table, output->text);
	if (!table->opts.separator) {
		text_string(output->text, "\n# ");
		table_append_rule(table, output->text);
		text_string(output->text, "\n#");
	}
	output_end_line(output);
}

/* One thread's means to print entries. */
struct lister {
	const struct report *report;
	size_t count, heavy_parts;
	struct table table;
	struct graph *graph;
};

static void *lister_copy(void *original, struct output *output)
{
	struct lister *lister = g_memdup2(original, sizeof(*lister));

	lister->graph = graph_share(lister->graph, output);
	return lister;
}

static void lister_destroy(void *lister)
{
	graph_destroy(((struct lister *)lister)->graph);
	g_free(lister);
}

static size_t part_start(const struct lister *lister, size_t part)
{
	size_t heavy = MIN(part, lister->heavy_parts);

	return MIN(heavy * HEAVY_PART_SIZE + (part - heavy) * PART_SIZE, lister->count);
}

static void print_entries(void *lister_pointer, size_t part, struct output *output)
{
	struct lister *lister = lister_pointer;
	const struct histogram *histogram = lister->table.histogram;

	for (size_t i = part_start(lister, part), end = part_start(lister, part + 1); i < end && !output->closed; i++) {
		const struct entry *entry = histogram_entry(histogram, i);

		histogram_look_ahead(histogram, i);
		if (!report_shows(lister->report, histogram, entry))
			continue;
		if (!lister->table.opts.separator)
			text_string(output->text, "  ");
		table_append_entry(&lister->table, entry, output->text);
		output_end_line(output);
		if (lister->graph)
			graph_print(lister->graph, entry);
	}
}

static bool print_flat(const struct printer *printer, struct histogram *histogram)
{
	struct output *output = printer->output;
	size_t count = histogram->entries->len;

	while (count && !report_shows(printer->report, histogram, histogram_entry(histogram, count - 1)))
		count--;

	OWNED(graph) graph = graph_create(histogram, &printer->report->opts.graph, output);
	struct lister lister = { printer->report, count, graph ? HEAVY_PARTS : 0,
				 table_fit(histogram, &printer->table, count), graph };
	struct team_opts parts = { &lister, 0, lister_copy, lister_destroy, print_entries };

	while (part_start(&lister, parts.part_count) < count)
		parts.part_count++;
	if (!printer->quiet)
		print_headings(&lister.table, output);
	team_print(output, &parts);
	return count;
}

bool report_print(const struct report *report, const struct profile *profile, struct labels *labels,
		  struct output *output)
{
	const struct input_opts *input = profile->inputs->opts;
	g_autoptr(GPtrArray) groups = report_groups(report, profile);
	g_autoptr(GString) notes = g_string_new(NULL);
	struct printer printer = {
		report,
		output,
		{ report->opts.separator, elide_columns(report, &input->filter, notes), output->colour,
		  report->opts.widths },
		input->quiet,
	};
	bool any_shown = false;

	if (!printer.quiet)
		output_printf(output, "%s#\n# Total Lost Samples: %" PRIu64 "\n#\n", notes->str,
			      losses_total(&profile->losses));
	for (size_t i = 0; i < groups->len && !output->closed; i++) {
		const GArray *events = groups->pdata[i];
		struct histogram_opts opts = report->histogram;

		opts.events = (const uint32_t *)events->data;
		opts.event_count = events->len;

		OWNED(histogram) histogram = histogram_create(profile, labels, &opts);

		if (!printer.quiet)
			print_title(&printer, histogram);
		any_shown |= report->opts.hierarchy ? hierarchy_print(report, histogram, &printer.table, output)
						    : print_flat(&printer, histogram);
		text_string(output->text, "\n\n");
	}
	return any_shown;
}
