#include "report/views/raw/stats.h"

#include "common/cli/escape.h"
#include "common/cli/message.h"
#include "report/model/samples.h"
#include "report/views/raw/raw.h"
#include "report/views/raw/records.h"

#include <inttypes.h>

struct event_counts {
	uint64_t samples, lost_samples;
};

void stats_deinit(struct stats *stats)
{
	g_clear_pointer(&stats->events, g_array_unref);
}

static struct event_counts *counts_of(struct stats *stats, const struct event *event)
{
	if (G_UNLIKELY(!stats->events))
		stats->events = g_array_new(FALSE, TRUE, sizeof(struct event_counts));
	if (G_UNLIKELY(event->index >= stats->events->len))
		g_array_set_size(stats->events, event->index + 1);
	return &g_array_index(stats->events, struct event_counts, event->index);
}

void stats_add(struct stats *stats, const struct record *record)
{
	struct lost_record lost;

	if (record->type == PERF_RECORD_SAMPLE)
		counts_of(stats, record->event)->samples++;
	else if (record->type == PERF_RECORD_LOST_SAMPLES && lost_decode(record, &lost))
		counts_of(stats, record->event)->lost_samples += lost.count;
}

static void print_count(struct output *output, const char *name, uint64_t count, uint64_t total)
{
	if (!count)
		return;
	output_printf(output, "%20s events: %10" PRIu64, name, count);
	if (total)
		output_printf(output, "  (%4.1f%%)", 100.0 * count / total);
	output_end_line(output);
}

static void print_types(const struct reader *reader, struct output *output)
{
	const struct reader_status *status = reader_status(reader);
	uint64_t total = status->unknown_records;

	for (uint32_t type = 0; type < RECORD_TYPE_COUNT; type++)
		total += status->counts[type];
	output_printf(output, "\nAggregated stats:%s\n",
		      reader_header(reader)->features[FEATURE_AUXTRACE]
			      ? " (excludes AUX area (e.g. instruction trace) decoded / synthesized events)"
			      : "");
	print_count(output, "TOTAL", total, 0);
	for (uint32_t type = 0; type < RECORD_TYPE_COUNT; type++)
		print_count(output, record_type_label(type), status->counts[type], total);
	print_count(output, "UNKNOWN", status->unknown_records, total);
}

bool raw_tell_damage(const struct reader *reader, const char *doing, GError **error)
{
	const struct reader_status *status = reader_status(reader);

	if (status->damage && !status->counts[PERF_RECORD_SAMPLE])
		return fail(error, "%s", status->damage->message);
	if (status->damage)
		say("%s; %s what comes before", status->damage->message, doing);
	return true;
}

bool stats_print(const struct stats *stats, const struct reader *reader, struct output *output, GError **error)
{
	if (!raw_tell_damage(reader, "counting", error))
		return false;
	print_types(reader, output);
	for (unsigned i = 0; stats->events && i < stats->events->len; i++) {
		const struct event_counts *counts = &g_array_index(stats->events, struct event_counts, i);
		g_autofree char *name = escape_name(header_event(reader_header(reader), i)->name);

		if (counts->samples || counts->lost_samples)
			output_printf(output, "%s stats:\n", name);
		print_count(output, "SAMPLE", counts->samples, 0);
		print_count(output, "LOST_SAMPLES", counts->lost_samples, 0);
	}
	return true;
}

static bool reads_counters(const struct header *header)
{
	for (unsigned i = 0; i < header->events->len; i++)
		if (event_has(header_event(header, i), PERF_SAMPLE_READ))
			return true;
	return false;
}

/* A sample that reads a group's counters is a sample of each member that has moved. */
static void count_by_counter(struct stats *stats, struct inputs *inputs, struct reader *reader)
{
	OWNED(machine) machine = machine_create(inputs->objects, reader_header(reader));
	struct samples *samples = samples_create(reader, machine);
	const struct sample *sample;

	for (const struct record *record; (record = samples_next(samples, &sample));) {
		if (sample)
			counts_of(stats, sample->event)->samples++;
		else
			stats_add(stats, record);
	}
	samples_destroy(samples);
}

bool raw_print_stats(struct inputs *inputs, struct output *output, GError **error)
{
	bool ok = true;

	for (size_t i = 0; ok && i < inputs->list->len; i++) {
		OWNED(reader) reader = inputs_open(inputs, i, &(struct reader_opts){ .file_order = true }, error);
		struct stats stats = { 0 };

		if (!reader)
			return false;
		if (reads_counters(reader_header(reader)))
			count_by_counter(&stats, inputs, reader);
		for (const struct record *record; (record = reader_next(reader));)
			stats_add(&stats, record);
		ok = stats_print(&stats, reader, output, error);
		stats_deinit(&stats);
	}
	return ok;
}
