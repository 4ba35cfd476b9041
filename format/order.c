#include "format/order.h"

#include "format/record_view.h"

/* Records of rising time that lie side by side. */
struct run {
	struct record head; /* the first that has not left */
	const uint8_t *end;
	uint64_t arrival;
	bool inflated;
};

struct order {
	const struct header *header;
	struct run **heap; /* the run with the oldest head first */
	size_t count, capacity;
	uint64_t arrivals;
	uint64_t newest_time, round_time, released_time;
	bool head_has_left; /* the first run moves on at the next call, since the caller still holds its head */
};

struct order *order_create(const struct header *header)
{
	struct order *order = g_new0(struct order, 1);

	order->header = header;
	return order;
}

static void run_free(struct run *run)
{
	g_bytes_unref(run->head.owner);
	g_free(run);
}

void order_destroy(struct order *order)
{
	if (!order)
		return;
	for (size_t i = 0; i < order->count; i++)
		run_free(order->heap[i]);
	g_free(order->heap);
	g_free(order);
}

static inline bool precedes(const struct run *a, const struct run *b)
{
	return a->head.time != b->head.time ? a->head.time < b->head.time : a->arrival < b->arrival;
}

static inline void sift_down(struct order *order, struct run *run)
{
	size_t at = 0;

	for (size_t child = 1; child < order->count; at = child, child = 2 * at + 1) {
		child += child + 1 < order->count && precedes(order->heap[child + 1], order->heap[child]);
		if (!precedes(order->heap[child], run))
			break;
		order->heap[at] = order->heap[child];
	}
	order->heap[at] = run;
}

static inline __attribute__((always_inline)) void drop_departed_head(struct order *order)
{
	if (!order->head_has_left)
		return;
	order->head_has_left = false;

	struct run *run = order->heap[0];
	const uint8_t *next = run->head.bytes + run->head.size;

	run->head.offset += run->inflated ? 0 : run->head.size;
	if (G_UNLIKELY(!record_view_inline(order->header, next, run->end - next, &run->head))) {
		run_free(run);
		if (!--order->count)
			return;
		run = order->heap[order->count];
	}
	sift_down(order, run);
}

static struct run *start_run(struct order *order, const struct window *window, const struct record *head)
{
	struct run *run = g_new(struct run, 1);
	size_t at = order->count++;

	*run = (struct run){ *head, NULL, order->arrivals++, window->inflated };
	run->head.offset = window->offset;
	run->head.owner = g_bytes_ref(window->owner);
	if (order->count > order->capacity) {
		order->capacity = 2 * order->count;
		order->heap = g_renew(struct run *, order->heap, order->capacity);
	}
	for (; at && precedes(run, order->heap[(at - 1) / 2]); at = (at - 1) / 2)
		order->heap[at] = order->heap[(at - 1) / 2];
	order->heap[at] = run;
	return run;
}

static inline __attribute__((always_inline)) bool is_accepted(const struct order *order, const uint8_t *at,
							      const uint8_t *end, bool tools_too, struct record *record)
{
	return record_view_inline(order->header, at, end - at, record) && (tools_too || record->event);
}

static void push_runs(struct order *order, struct window *window, bool tools_too)
{
	const uint8_t *end = window->at + window->left;
	struct record head = { 0 }, next;

	drop_departed_head(order);
	while (is_accepted(order, window->at, end, tools_too, &head)) {
		const uint8_t *at = window->at + head.size;
		uint64_t time = head.time;

		for (; is_accepted(order, at, end, tools_too, &next) && next.time >= time; at += next.size)
			time = next.time;
		start_run(order, window, &head)->end = at;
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

uint64_t order_newest_time(const struct order *order)
{
	return order->newest_time;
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

const struct record *order_pop(struct order *order)
{
	drop_departed_head(order);
	if (!order->count || order->heap[0]->head.time > order->released_time)
		return NULL;
	order->head_has_left = true;
	return &order->heap[0]->head;
}
