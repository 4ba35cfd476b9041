#include "common/trace/syscalls/summary.h"

#include "common/cli/escape.h"
#include "common/cli/text.h"
#include "format/id_map.h"

#include <inttypes.h>
#include <math.h>

struct tally {
	enum call_abi abi;
	uint32_t number;
	uint64_t calls, errors;
	uint64_t total_ns, least_ns, most_ns;
	double squares; /* of the durations */
};

struct thread_tally {
	uint32_t tid;
	char comm[sizeof(((struct call *)NULL)->comm)];
	uint64_t events; /* entries and returns, as perf counts */
	struct id_map by_number;
	GPtrArray *tallies;
};

struct summary {
	struct id_map by_tid;
	GPtrArray *threads;
	uint64_t events;
};

static void thread_tally_free(void *data)
{
	struct thread_tally *thread = data;

	id_map_deinit(&thread->by_number);
	g_ptr_array_unref(thread->tallies);
	g_free(thread);
}

struct summary *summary_create(void)
{
	struct summary *summary = g_new0(struct summary, 1);

	summary->threads = g_ptr_array_new_with_free_func(thread_tally_free);
	return summary;
}

void summary_destroy(struct summary *summary)
{
	if (!summary)
		return;
	id_map_deinit(&summary->by_tid);
	g_ptr_array_unref(summary->threads);
	g_free(summary);
}

static struct thread_tally *thread_tally_of(struct summary *summary, uint32_t tid)
{
	struct thread_tally *thread = id_map_get(&summary->by_tid, tid);

	if (!thread) {
		thread = g_new(struct thread_tally, 1);
		*thread = (struct thread_tally){ .tid = tid, .tallies = g_ptr_array_new_with_free_func(g_free) };
		id_map_set(&summary->by_tid, tid, thread);
		g_ptr_array_add(summary->threads, thread);
	}
	return thread;
}

static struct tally *tally_of(struct thread_tally *thread, const struct call *call)
{
	uint64_t key = (uint64_t)call->abi << 32 | call->number;
	struct tally *tally = id_map_get(&thread->by_number, key);

	if (!tally) {
		tally = g_new(struct tally, 1);
		*tally = (struct tally){ call->abi, call->number, .least_ns = UINT64_MAX };
		id_map_set(&thread->by_number, key, tally);
		g_ptr_array_add(thread->tallies, tally);
	}
	return tally;
}

void summary_add(struct summary *summary, uint32_t tid, const struct call *call)
{
	struct thread_tally *thread = thread_tally_of(summary, tid);
	unsigned events = call->flags ? 1 : 2;

	memcpy(thread->comm, call->comm, sizeof(thread->comm));
	thread->events += events;
	summary->events += events;
	if (call->flags & (CALL_NO_RETURN | CALL_UNFINISHED))
		return;

	struct tally *tally = tally_of(thread, call);

	tally->calls++;
	tally->errors += call_failed(call);
	tally->total_ns += call->duration_ns;
	tally->least_ns = MIN(tally->least_ns, call->duration_ns);
	tally->most_ns = MAX(tally->most_ns, call->duration_ns);
	tally->squares += (double)call->duration_ns * (double)call->duration_ns;
}

static int by_rising_events(const void *a, const void *b)
{
	const struct thread_tally *left = *(void *const *)a, *right = *(void *const *)b;

	return (left->events > right->events) - (left->events < right->events);
}

static int by_falling_time(const void *a, const void *b)
{
	const struct tally *left = *(void *const *)a, *right = *(void *const *)b;

	return (left->total_ns < right->total_ns) - (left->total_ns > right->total_ns);
}

/* perf's "stddev" is the standard error of the mean, as a share of the mean. */
static void print_tally(const struct tally *tally, const char *name, GString *out)
{
	double calls = (double)tally->calls, mean = (double)tally->total_ns / calls;
	double variance = tally->calls > 1 ? MAX(tally->squares - calls * mean * mean, 0) / (calls - 1) : 0;

	g_string_append_printf(out, "   %-15s %8" PRIu64 " %6" PRIu64 " %9.3f %9.3f %9.3f %9.3f %9.2f%%\n", name,
			       tally->calls, tally->errors, (double)tally->total_ns / 1e6,
			       (double)tally->least_ns / 1e6, mean / 1e6, (double)tally->most_ns / 1e6,
			       mean > 0 ? 100 * sqrt(variance / calls) / mean : 0);
}

void summary_print(const struct summary *summary, struct syscall_table *table, GString *out)
{
	text_string(out, "\n Summary of events:\n\n");
	g_ptr_array_sort(summary->threads, by_rising_events);
	for (unsigned i = 0; i < summary->threads->len; i++) {
		const struct thread_tally *thread = summary->threads->pdata[i];

		text_char(out, ' ');
		escape_append(out, thread->comm, strnlen(thread->comm, sizeof(thread->comm)));
		g_string_append_printf(out, " (%u), %" PRIu64 " events, %.1f%%\n\n", thread->tid, thread->events,
				       100.0 * (double)thread->events / (double)summary->events);
		text_string(out,
			    "   syscall            calls  errors  total       min       avg       max       stddev\n"
			    "                                     (msec)    (msec)    (msec)    (msec)        (%)\n"
			    "   --------------- --------  ------ -------- --------- --------- ---------     ------\n");
		g_ptr_array_sort(thread->tallies, by_falling_time);
		for (unsigned k = 0; k < thread->tallies->len; k++) {
			const struct tally *tally = thread->tallies->pdata[k];

			print_tally(tally, syscall_table_get(table, tally->abi, tally->number)->name, out);
		}
		text_string(out, "\n\n");
	}
}
