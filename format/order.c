#include "format/order.h"

#include "format/prefetch.h"

/* Samples are often all of one size, and large ones lie too far apart for the CPU to see the next coming. */
#define RECORDS_AHEAD 8

/* Records of rising time that lie side by side, and are all samples or all something else. */
struct run {
	struct record head; /* the first that has not left */
	const uint8_t *end;
	uint64_t arrival;
	bool inflated;
	struct run *sequel; /* a run that is due only after this one, and so need not burden the heap until then */
};

/* The run with the oldest head is first. */
struct heap {
	struct run **runs;
	size_t count, capacity;
};

struct order {
	const struct header *header;
	struct heap samples, others;
	struct heap *departed; /* its first run moves on at the next call, since the caller still holds the head */
	bool relaxed;
	uint64_t free_time;	/* before this time, the departed run's records need not wait for any other run's */
	struct stretch stretch; /* of those */
	uint64_t arrivals;
	uint64_t newest_time, round_time, released_time;
};

struct order *order_create(const struct header *header)
{
	struct order *order = g_new0(struct order, 1);

	order->header = header;
	return order;
}

/* Returns its sequel. */
static struct run *run_free(struct run *run)
{
	struct run *sequel = run->sequel;

	g_bytes_unref(run->head.owner);
	g_free(run);
	return sequel;
}

static void heap_deinit(struct heap *heap)
{
	for (size_t i = 0; i < heap->count; i++)
		for (struct run *run = heap->runs[i]; run;)
			run = run_free(run);
	g_free(heap->runs);
}

void order_destroy(struct order *order)
{
	if (!order)
		return;
	heap_deinit(&order->samples);
	heap_deinit(&order->others);
	g_free(order);
}

void order_relax(struct order *order)
{
	order->relaxed = true;
}

static inline bool precedes(const struct run *a, const struct run *b)
{
	return a->head.time != b->head.time ? a->head.time < b->head.time : a->arrival < b->arrival;
}

static void heap_add(struct heap *heap, struct run *run)
{
	size_t at = heap->count++;

	if (heap->count > heap->capacity) {
		heap->capacity = 2 * heap->count;
		heap->runs = g_renew(struct run *, heap->runs, heap->capacity);
	}
	for (; at && precedes(run, heap->runs[(at - 1) / 2]); at = (at - 1) / 2)
		heap->runs[at] = heap->runs[(at - 1) / 2];
	heap->runs[at] = run;
}

/* Put the first run in its place after its head has moved on, or drop it if it has @ended. */
static inline void heap_settle(struct heap *heap, bool ended)
{
	struct run *run = heap->runs[0];
	size_t at = 0;

	if (G_UNLIKELY(ended) && !(run = run_free(run))) {
		if (!--heap->count)
			return;
		run = heap->runs[heap->count];
	}
	for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
		child += child + 1 < heap->count && precedes(heap->runs[child + 1], heap->runs[child]);
		if (!precedes(heap->runs[child], run))
			break;
		heap->runs[at] = heap->runs[child];
	}
	heap->runs[at] = run;
}

/* False at its end. */
static inline __attribute__((always_inline)) bool run_advance(const struct header *header, struct run *run)
{
	const uint8_t *next = run->head.bytes + run->head.size;

	run->head.offset += run->inflated ? 0 : run->head.size;
	return record_view_quickly(header, next, run->end - next, &run->head);
}

static struct run *run_create(struct order *order, const struct window *window, const struct record *head,
			      const uint8_t *end)
{
	struct run *run = g_new(struct run, 1);

	*run = (struct run){ *head, end, order->arrivals++, window->inflated };
	run->head.offset = window->offset;
	run->head.owner = g_bytes_ref(window->owner);
	return run;
}

static inline __attribute__((always_inline)) bool is_accepted(const struct header *header, const uint8_t *at,
							      const uint8_t *end, bool tools_too, struct record *record)
{
	return record_view_quickly(header, at, end - at, record) && (tools_too || record->event);
}

/* Where the run that starts with @head ends, and the *@time of its last record. */
static const uint8_t *find_run_end(const struct header *header, struct record last, const uint8_t *end, bool tools_too,
				   uint64_t *time)
{
	for (struct record next = last;; last = next) {
		struct stretch stretch = { &last, end, starts_stretch(header, &last) ? UINT64_MAX : 0 };

		do
			prefetch(last.bytes + (size_t)RECORDS_AHEAD * last.size);
		while (stretch_advance(&stretch));
		if (!is_accepted(header, last.bytes + last.size, end, tools_too, &next) || next.time < last.time ||
		    (next.type == PERF_RECORD_SAMPLE) != (last.type == PERF_RECORD_SAMPLE)) {
			*time = last.time;
			return last.bytes + last.size;
		}
	}
}

static void push_runs(struct order *order, struct window *window, bool tools_too)
{
	const uint8_t *end = window->at + window->left;
	const struct header *header = order->header;
	struct record head = { 0 };
	struct latest {
		struct run *run;
		uint64_t end_time;
	} latest[2] = { 0 }; /* of each heap */

	if (order->departed)
		heap_settle(order->departed, !run_advance(order->header, order->departed->runs[0]));
	order->departed = NULL;
	order->stretch.until = 0;
	while (is_accepted(header, window->at, end, tools_too, &head)) {
		uint64_t time;
		const uint8_t *at = find_run_end(header, head, end, tools_too, &time);
		struct run *run = run_create(order, window, &head, at);
		bool is_sample = head.type == PERF_RECORD_SAMPLE;

		if (latest[is_sample].run && head.time >= latest[is_sample].end_time)
			latest[is_sample].run->sequel = run;
		else
			heap_add(is_sample ? &order->samples : &order->others, run);
		latest[is_sample] = (struct latest){ run, time };
		order->newest_time = MAX(order->newest_time, time);
		window_skip(window, at - window->at);
	}
}

void order_push_window(struct order *order, struct window *window)
{
	push_runs(order, window, false);
}

size_t order_push(struct order *order, GBytes *block)
{
	struct cursor bytes = cursor_over_bytes(block, false);
	struct window window = { block, bytes.at, cursor_left(&bytes) };

	push_runs(order, &window, true);
	g_bytes_unref(block);
	return window.offset;
}

void order_end_round(struct order *order)
{
	order->released_time = order->round_time;
	order->round_time = order->newest_time;
}

void order_flush(struct order *order)
{
	order->released_time = order->round_time = order->newest_time;
}

const struct stretch *order_stretch(const struct order *order)
{
	return &order->stretch;
}

static inline const struct record *pop_oldest(struct order *order)
{
	struct run *sample = order->samples.count ? order->samples.runs[0] : NULL;
	struct run *other = order->others.count ? order->others.runs[0] : NULL;
	struct run *oldest = sample && (!other || precedes(sample, other)) ? sample : other;

	order->departed = NULL;
	order->stretch.until = 0;
	if (!oldest || oldest->head.time > order->released_time)
		return NULL;
	order->departed = oldest == sample ? &order->samples : &order->others;
	order->free_time = 0;
	if (order->relaxed && oldest == sample)
		order->free_time = other ? MIN(other->head.time, order->released_time) : order->released_time;
	return &oldest->head;
}

const struct record *order_pop(struct order *order)
{
	if (G_UNLIKELY(!order->departed))
		return pop_oldest(order);

	struct run *run = order->departed->runs[0];
	bool goes_on = run_advance(order->header, run);

	if (!goes_on || run->head.time >= order->free_time) {
		heap_settle(order->departed, !goes_on);
		return pop_oldest(order);
	}
	order->stretch =
		(struct stretch){ &run->head, run->end,
				  starts_stretch(order->header, &run->head) ? order->free_time : 0, !run->inflated };
	return &run->head;
}
