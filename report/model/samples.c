#include "report/model/samples.h"

#include "format/chain.h"
#include "report/model/intern.h"

/* A sample that waits for its user frames, which come when its thread next leaves the kernel. */
struct held {
	struct record record;
	uint64_t cookie;
	GBytes *user_frames; /* once they have come */
	uint8_t bytes[];
};

struct samples {
	struct reader *reader;
	struct machine *machine;
	const struct record *record;
	struct sample decoded, adjusted;
	bool has_pending; /* there may be counters or released samples to yield */
	size_t next_counter, counter_count;
	struct pair_table counter_ids; /* (id, tid) */
	GArray *counter_values;	       /* uint64_t: the last of each */
	GArray *chain;		       /* uint64_t */
	struct id_map waiting;	       /* tid -> GQueue of struct held */
	GQueue released;
	struct held *current;
};

static void held_free(void *pointer)
{
	struct held *held = pointer;

	g_bytes_unref(held->user_frames);
	g_free(held);
}

struct samples *samples_create(struct reader *reader, struct machine *machine)
{
	struct samples *samples = g_new0(struct samples, 1);

	samples->reader = reader;
	samples->machine = machine;
	samples->counter_values = g_array_new(FALSE, TRUE, sizeof(uint64_t));
	samples->chain = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	return samples;
}

/* Those of the thread's samples whose cookie is not @cookie will never get their frames. */
static void release(struct samples *samples, uint32_t tid, uint64_t cookie, GBytes *user_frames)
{
	g_autoptr(GQueue) waiting = id_map_get(&samples->waiting, tid);

	id_map_remove(&samples->waiting, tid);
	for (struct held *held; waiting && (held = g_queue_pop_head(waiting));) {
		if (user_frames && held->cookie == cookie)
			held->user_frames = g_bytes_ref(user_frames);
		g_queue_push_tail(&samples->released, held);
	}
}

static void release_all(struct samples *samples)
{
	for (size_t i = 0; i < samples->waiting.capacity; i++)
		while (samples->waiting.slots[i].value)
			release(samples, samples->waiting.slots[i].id, 0, NULL);
}

void samples_destroy(struct samples *samples)
{
	if (!samples)
		return;
	release_all(samples);
	g_queue_clear_full(&samples->released, held_free);
	g_clear_pointer(&samples->current, held_free);
	id_map_deinit(&samples->waiting);
	pair_table_deinit(&samples->counter_ids);
	g_array_unref(samples->counter_values);
	g_array_unref(samples->chain);
	g_free(samples);
}

static bool is_deferred(struct words chain)
{
	return chain.count >= 2 && words_at(chain, chain.count - 2) == CONTEXT_USER_DEFERRED;
}

static void hold(struct samples *samples, const struct record *record)
{
	const struct sample *sample = &samples->decoded;
	struct held *held = g_malloc(sizeof(*held) + record->size);

	*held = (struct held){ *record, words_at(sample->chain, sample->chain.count - 1) };
	held->record.bytes = memcpy(held->bytes, record->bytes, record->size);
	if (!id_map_get(&samples->waiting, sample->tid))
		id_map_set(&samples->waiting, sample->tid, g_queue_new());
	g_queue_push_tail(id_map_get(&samples->waiting, sample->tid), held);
}

static bool apply_user_frames(struct samples *samples, const struct record *record)
{
	struct cursor body = record_body(record);
	uint64_t cookie = cursor_u64(&body);
	struct words frames = cursor_words(&body, cursor_u64(&body));
	g_autoptr(GBytes) bytes = g_bytes_new(frames.bytes, frames.count * sizeof(uint64_t));

	release(samples, record_stamp(record).tid, cookie, bytes);
	return !body.overrun;
}

static void add_entry(struct samples *samples, uint64_t entry)
{
	g_array_append_val(samples->chain, entry);
}

/* Start a new chain with the entries of the sample's own that come before its user frames. Returns how many. */
static size_t start_chain(struct samples *samples)
{
	struct words chain = samples->decoded.chain;
	size_t count = 0;

	g_array_set_size(samples->chain, 0);
	for (; count < chain.count; count++) {
		uint64_t entry = words_at(chain, count);

		if (entry == (uint64_t)PERF_CONTEXT_USER || entry == CONTEXT_USER_DEFERRED)
			break;
		add_entry(samples, entry);
	}
	add_entry(samples, PERF_CONTEXT_USER);
	return count;
}

static void use_chain(struct samples *samples)
{
	samples->decoded.chain = words_of((const uint64_t *)samples->chain->data, samples->chain->len);
}

static void join_user_frames(struct samples *samples, const struct held *held)
{
	struct cursor frames = cursor_over_bytes(held->user_frames, held->record.swapped);

	start_chain(samples);
	while (cursor_left(&frames))
		add_entry(samples, cursor_u64(&frames));
	use_chain(samples);
}

/* In call-stack mode the branches are the calls in progress. Their sources are exact, so each gets a marker. */
static void chain_from_branches(struct samples *samples)
{
	const struct sample *sample = &samples->decoded;
	size_t kept = start_chain(samples);

	if (sample_mode(sample) == MODE_USER)
		add_entry(samples, sample->ip);
	else
		add_entry(samples, kept + 1 < sample->chain.count ? words_at(sample->chain, kept + 1)
								  : sample_branch(sample, 0).to);
	for (size_t i = 0; i < sample_branch_count(sample); i++) {
		add_entry(samples, PERF_CONTEXT_USER);
		add_entry(samples, sample_branch(sample, i).from);
	}
	use_chain(samples);
}

/* Each counter is a sample of its own event, weighted by how far it has moved. */
static const struct sample *next_counter(struct samples *samples)
{
	const struct sample *leader = &samples->decoded;

	while (samples->next_counter < samples->counter_count) {
		struct counter counter = sample_counter(leader, samples->next_counter++);
		const struct event *event = header_event_by_id(reader_header(samples->reader), counter.id);
		uint32_t slot = pair_table_intern(&samples->counter_ids, counter.id,
						  leader->event->attr.inherit ? leader->tid : 0);

		g_array_set_size(samples->counter_values, samples->counter_ids.count);

		uint64_t *last = &g_array_index(samples->counter_values, uint64_t, slot);
		uint64_t period = counter.value >= *last ? counter.value - *last : counter.value;

		*last = counter.value;
		if (!event || !period)
			continue;
		samples->adjusted = *leader;
		samples->adjusted.event = event;
		samples->adjusted.id = counter.id;
		samples->adjusted.period = period;
		return &samples->adjusted;
	}
	return NULL;
}

/* The first sample that the decoded record stands for, or NULL if it has none now. */
static inline const struct sample *expand(struct samples *samples)
{
	const struct sample *sample = &samples->decoded;

	if (G_UNLIKELY(sample->branches.count) &&
	    sample->event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK &&
	    event_has(sample->event, PERF_SAMPLE_CALLCHAIN))
		chain_from_branches(samples);
	if (G_LIKELY(!sample->counters.count) || !(sample->event->attr.read_format & PERF_FORMAT_ID))
		return sample;
	samples->next_counter = 0;
	samples->counter_count = sample_counter_count(sample);
	return next_counter(samples);
}

static const struct sample *next_released(struct samples *samples)
{
	g_clear_pointer(&samples->current, held_free);
	samples->current = g_queue_pop_head(&samples->released);
	samples->record = &samples->current->record;
	sample_decode(samples->record, &samples->decoded);
	join_user_frames(samples, samples->current);
	return expand(samples);
}

/* Whether the decoded record stands for itself alone, as nearly all do. */
static inline bool is_plain(const struct sample *sample)
{
	return !sample->branches.count && !sample->counters.count && !is_deferred(sample->chain);
}

static G_GNUC_NO_INLINE const struct sample *next_pending(struct samples *samples)
{
	const struct sample *sample = next_counter(samples);

	while (!sample && samples->released.length)
		sample = next_released(samples);
	samples->has_pending = sample != NULL;
	return sample;
}

/* For any record but a plain sample. True if that gives the caller something. */
static G_GNUC_NO_INLINE bool take_unusual(struct samples *samples, const struct record *record,
					  const struct sample **sample)
{
	samples->record = record;
	samples->has_pending = true;
	*sample = NULL;
	if (!record) {
		release_all(samples);
		return !samples->released.length;
	}
	if (record->type == RECORD_CALLCHAIN_DEFERRED ? !apply_user_frames(samples, record)
	    : record->type != PERF_RECORD_SAMPLE      ? !machine_apply(samples->machine, record)
						      : !sample_decode(record, &samples->decoded)) {
		reader_reject(samples->reader, record);
		return false;
	}
	if (record->type != PERF_RECORD_SAMPLE)
		return true;
	if (is_deferred(samples->decoded.chain))
		hold(samples, record);
	else
		*sample = expand(samples);
	return *sample != NULL;
}

const struct record *samples_next(struct samples *samples, const struct sample **sample)
{
	for (;;) {
		if (G_UNLIKELY(samples->has_pending) && (*sample = next_pending(samples)))
			return samples->record;

		const struct record *record = reader_next(samples->reader);

		*sample = &samples->decoded;
		if (G_LIKELY(record && record->type == PERF_RECORD_SAMPLE && sample_decode(record, &samples->decoded) &&
			     is_plain(&samples->decoded)) ||
		    take_unusual(samples, record, sample))
			return record;
	}
}
