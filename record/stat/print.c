#include "record/stat/print.h"

#include "common/cli/escape.h"
#include "format/nanoseconds.h"
#include "record/stat/metrics.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#define INTERVALS_PER_HEADING 25
#define METRIC_WIDTH 35

/* How a line's place is shown. */
static const struct place_layout {
	const char *key; /* in JSON, and above intervals */
	int width;
	bool with_cpu_count;
} place_layouts[] = {
	[BY_NOTHING] = { "" },
	[BY_CPU] = { "cpu", -7 },
	[BY_CORE] = { "core", -18, true },
	[BY_SOCKET] = { "socket", -6, true },
	[BY_THREAD] = { "thread", 24 },
};

/* One line, whichever the layout. */
struct line {
	double time_s;		   /* 0 outside intervals */
	const struct place *place; /* or NULL */
	const char *absence;	   /* stands in for the value, or NULL */
	double value;
	int decimals;
	const char *unit, *name, *cgroup;
	double spread_percent, running_ns, running_percent;
	struct metric metric;
	const struct program_runs *program; /* for a line of runs */
};

static struct line line_of_row(const struct tally *tally, const struct row *row)
{
	const struct live_event *event = row->event;
	double scale = row_is_clock(row) ? 1e-6 : event->scale;
	bool is_multiplexed = row->running_ns.mean < row->enabled_ns.mean;

	return (struct line){
		.place = row->place,
		.absence = event->unsupported ? "<not supported>" : row_is_counted(row) ? NULL : "<not counted>",
		.value = row->value.mean * scale,
		.decimals = floor(scale) == scale ? 0 : 2,
		.unit = row_is_clock(row) ? "msec" : event->tool ? "ns" : event->unit ?: "",
		.name = event->name,
		.cgroup = row->cgroup,
		.spread_percent = average_error_percent(&row->value),
		.running_ns = row->running_ns.mean,
		.running_percent = is_multiplexed ? 100 * row->running_ns.mean / row->enabled_ns.mean : 100,
		.metric = metric_of(tally, row),
	};
}

static struct line line_of_program(const struct program_row *row)
{
	struct line line = { .value = row->runs.mean,
			     .unit = "runs",
			     .name = row->last.name,
			     .spread_percent = average_error_percent(&row->runs),
			     .running_ns = row->time_ns.mean,
			     .running_percent = 100,
			     .program = &row->last };

	if (row->runs.mean > 0)
		line.metric = (struct metric){ "ns per run", row->time_ns.mean / row->runs.mean, .decimals = 1 };
	return line;
}

static void append_metric(GString *text, const struct metric *metric)
{
	size_t end = text->len + METRIC_WIDTH;

	if (metric->unit && metric->is_percent)
		g_string_append_printf(text, " # %7.*f%% %s", metric->decimals, metric->value, metric->unit);
	else if (metric->unit)
		g_string_append_printf(text, " # %8.*f %s", metric->decimals, metric->value, metric->unit);
	while (text->len < end)
		g_string_append_c(text, ' ');
}

static void print_table_line(const struct printer *printer, const struct line *line)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree char *name = escape_name(line->name);
	g_autofree char *label = line->program ? g_strdup_printf("of %s (id %u)", name, line->program->id) : NULL;

	if (line->time_s > 0)
		g_string_append_printf(text, "%16.9f ", line->time_s);
	if (line->place)
		g_string_append_printf(text, "%*s", place_layouts[printer->breakdown].width, line->place->name);
	if (line->place && place_layouts[printer->breakdown].with_cpu_count)
		g_string_append_printf(text, " %4u ", line->place->cpu_count);
	if (line->absence)
		g_string_append_printf(text, "%18s", line->absence);
	else
		g_string_append_printf(text, "%'18.*f", line->decimals, line->value);
	g_string_append_printf(text, " %-4s %-32s", line->unit, label ?: name);
	if (line->cgroup)
		g_string_append_printf(text, " %-16s", line->cgroup);
	append_metric(text, &line->metric);
	if (line->spread_percent > 0)
		g_string_append_printf(text, "  ( +-%6.2f%% )", line->spread_percent);
	if (line->running_percent < 100)
		g_string_append_printf(text, "  (%.2f%%)", line->running_percent);
	fprintf(printer->out, "%s\n", g_strchomp(text->str));
}

static void print_separated_place(const struct printer *printer, const struct place *place)
{
	g_autoptr(GString) name = g_string_new(place ? place->name : "");

	/* A thread chooses its own name. */
	if (printer->breakdown == BY_THREAD && *printer->separator)
		g_string_replace(name, printer->separator, "_", 0);
	fprintf(printer->out, "%s%s", name->str, printer->separator);
	if (place_layouts[printer->breakdown].with_cpu_count)
		fprintf(printer->out, "%u%s", place ? place->cpu_count : 0, printer->separator);
}

static void print_separated_line(const struct printer *printer, const struct line *line)
{
	const char *separator = printer->separator;
	g_autofree char *name = escape_name(line->name);
	FILE *out = printer->out;

	if (line->time_s > 0)
		fprintf(out, "%.9f%s", line->time_s, separator);
	if (printer->breakdown != BY_NOTHING)
		print_separated_place(printer, line->place);
	if (line->absence)
		fputs(line->absence, out);
	else
		fprintf(out, "%.*f", line->decimals, line->value);
	fprintf(out, "%s%s%s%s%s", separator, line->unit, separator, name, separator);
	if (line->cgroup)
		fprintf(out, "%s%s", line->cgroup, separator);
	if (printer->repeats)
		fprintf(out, "%.2f%%%s", line->spread_percent, separator);
	fprintf(out, "%.0f%s%.2f%s", line->running_ns, separator, line->running_percent, separator);
	if (line->metric.unit)
		fprintf(out, "%.*f", line->metric.decimals, line->metric.value);
	fprintf(out, "%s%s\n", separator, line->metric.unit ?: "");
}

static json_t *json_hundredths(double value)
{
	return json_real(round(value * 100) / 100);
}

static json_t *json_name(const char *name)
{
	g_autofree char *text = escape_name(name);

	return json_string(text);
}

static void print_json_line(const struct printer *printer, const struct line *line)
{
	json_t *object = json_object();

	if (line->time_s > 0)
		json_object_set_new(object, "interval", json_real(line->time_s));
	if (line->place)
		json_object_set_new(
			object, place_layouts[printer->breakdown].key,
			json_string(line->place->name + (printer->breakdown == BY_CPU ? strlen("CPU") : 0)));
	if (line->place && place_layouts[printer->breakdown].with_cpu_count)
		json_object_set_new(object, "counters", json_integer(line->place->cpu_count));
	json_object_set_new(object, "counter-value",
			    line->absence ? json_string(line->absence) : json_sprintf("%f", line->value));
	json_object_set_new(object, "unit", json_name(line->unit));
	json_object_set_new(object, "event", json_name(line->name));
	if (line->program)
		json_object_set_new(object, "bpf-prog", json_integer(line->program->id));
	if (line->cgroup)
		json_object_set_new(object, "cgroup", json_name(line->cgroup));
	if (printer->repeats)
		json_object_set_new(object, "variance", json_hundredths(line->spread_percent));
	json_object_set_new(object, "event-runtime", json_integer(llround(line->running_ns)));
	json_object_set_new(object, "pcnt-running", json_hundredths(line->running_percent));
	if (line->metric.unit) {
		json_object_set_new(object, "metric-value", json_sprintf("%f", line->metric.value));
		json_object_set_new(object, "metric-unit", json_string(line->metric.unit));
	}
	json_dumpf(object, printer->out, JSON_REAL_PRECISION(15));
	fputc('\n', printer->out);
	json_decref(object);
}

static bool is_table(const struct printer *printer)
{
	return !printer->separator && !printer->json;
}

static void print_line(const struct printer *printer, struct line line, uint64_t time_ns)
{
	line.time_s = (double)time_ns / NS_PER_SECOND;
	if (is_table(printer))
		print_table_line(printer, &line);
	else if (printer->json)
		print_json_line(printer, &line);
	else
		print_separated_line(printer, &line);
}

static void print_lines(const struct printer *printer, const struct tally *tally, uint64_t time_ns)
{
	for (size_t i = 0; i < tally->rows->len; i++)
		print_line(printer, line_of_row(tally, tally_row(tally, i)), time_ns);
	for (size_t i = 0; i < tally->programs->len; i++)
		print_line(printer, line_of_program(tally_program(tally, i)), time_ns);
}

static void print_times(FILE *out, const struct tally *tally)
{
	const struct average *elapsed = &tally->elapsed_ns;

	fprintf(out, "%s%18.9f", tally->rows->len || tally->programs->len ? "\n" : "", elapsed->mean / NS_PER_SECOND);
	if (elapsed->count > 1) {
		fprintf(out, " +- %.9f seconds time elapsed  ( +-%6.2f%% )\n\n", average_error(elapsed) / NS_PER_SECOND,
			average_error_percent(elapsed));
		return;
	}
	fputs(" seconds time elapsed\n\n", out);
	if (tally->user_ns.count)
		fprintf(out, "%18.9f seconds user\n%18.9f seconds sys\n\n\n", tally->user_ns.mean / NS_PER_SECOND,
			tally->system_ns.mean / NS_PER_SECOND);
}

void print_totals(const struct printer *printer, const struct tally *tally, const char *subject)
{
	if (is_table(printer)) {
		g_autofree char *text = escape_name(subject);

		fprintf(printer->out, "\n Performance counter stats for %s", text);
		if (tally->elapsed_ns.count > 1)
			fprintf(printer->out, " (%ju runs)", (uintmax_t)tally->elapsed_ns.count);
		fputs(":\n\n", printer->out);
	}
	print_lines(printer, tally, 0);
	if (is_table(printer))
		print_times(printer->out, tally);
}

void print_interval(struct printer *printer, const struct tally *tally, uint64_t time_ns)
{
	const struct place_layout *layout = &place_layouts[printer->breakdown];

	if (is_table(printer) && printer->intervals_printed % INTERVALS_PER_HEADING == 0)
		fprintf(printer->out, "#           time %*s%s            counts unit events\n", layout->width,
			layout->key, layout->with_cpu_count ? " cpus " : "");
	printer->intervals_printed++;
	print_lines(printer, tally, time_ns);
	fflush(printer->out);
}
