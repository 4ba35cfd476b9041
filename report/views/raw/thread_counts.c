/* -T: what each event had counted in each thread when it ended, from the READ records of `rec -s`. */
#include "common/cli/escape.h"
#include "report/model/intern.h"
#include "report/views/raw/raw.h"

#include <inttypes.h>

#define ID_WIDTH 7
#define COUNT_WIDTH 14

struct thread_counts {
	uint32_t pid, tid;
	GArray *values; /* uint64_t, by the event's index */
};

struct counts {
	const struct header *header;
	struct pair_table thread_ids; /* (pid, tid) */
	GArray *threads;	      /* struct thread_counts */
};

static void thread_counts_clear(void *thread)
{
	g_array_unref(((struct thread_counts *)thread)->values);
}

static uint64_t *value_of(GArray *values, const struct event *event)
{
	g_array_set_size(values, MAX(values->len, event->index + 1));
	return &g_array_index(values, uint64_t, event->index);
}

static void add_read(struct counts *counts, const struct sample *read)
{
	uint32_t id = pair_table_intern(&counts->thread_ids, read->pid, read->tid);

	if (id == counts->threads->len) {
		struct thread_counts thread = { read->pid, read->tid, g_array_new(FALSE, TRUE, sizeof(uint64_t)) };

		g_array_append_val(counts->threads, thread);
	}
	for (size_t i = 0; i < sample_counter_count(read); i++) {
		struct counter counter = sample_counter(read, i);

		*value_of(g_array_index(counts->threads, struct thread_counts, id).values,
			  header_event_by_id(counts->header, counter.id) ?: read->event) += counter.value;
	}
}

/* Without a @thread, the headings. */
static void print_line(const struct header *header, const struct thread_counts *thread, struct output *output)
{
	if (thread)
		output_printf(output, "  %*d  %*d", ID_WIDTH, (int32_t)thread->pid, ID_WIDTH, (int32_t)thread->tid);
	else
		output_printf(output, "# %*s  %*s", ID_WIDTH, "PID", ID_WIDTH, "TID");
	for (size_t i = 0; i < header->events->len; i++) {
		const struct event *event = header_event(header, i);
		g_autofree char *name = escape_name(event->name);
		int width = MAX(strlen(name), COUNT_WIDTH);

		if (event_is_dummy(event))
			continue;
		if (thread)
			output_printf(output, "  %*" PRIu64, width, *value_of(thread->values, event));
		else
			output_printf(output, "  %*s", width, name);
	}
	output_end_line(output);
}

static bool print_counts_of(struct reader *reader, struct output *output, GError **error)
{
	g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(struct thread_counts));
	struct counts counts = { reader_header(reader), .threads = threads };
	struct sample read;

	g_array_set_clear_func(threads, thread_counts_clear);
	for (const struct record *record; (record = reader_next(reader));)
		if (record->type == PERF_RECORD_READ && read_decode(record, &read))
			add_read(&counts, &read);
	pair_table_deinit(&counts.thread_ids);
	if (!threads->len)
		return fail(error, "the recording has no counts of threads; record with -s");
	print_line(counts.header, NULL, output);
	for (size_t i = 0; i < threads->len; i++)
		print_line(counts.header, &g_array_index(threads, struct thread_counts, i), output);
	return raw_tell_damage(reader, "counting", error);
}

bool raw_print_thread_counts(struct inputs *inputs, struct output *output, GError **error)
{
	for (size_t i = 0; i < inputs->list->len; i++) {
		OWNED(reader) reader = inputs_open(inputs, i, NULL, error);

		if (!reader || !print_counts_of(reader, output, error))
			return false;
	}
	return true;
}
