#include "report/views/browser/live.h"

#define FIRST_TICK_US (300 * G_TIME_SPAN_MILLISECOND)

struct live {
	struct inputs *inputs;
	struct live_opts opts;
	GThread *reader, *ticker;

	GMutex lock; /* over all below */
	GCond changed;
	struct profile *batch;
	struct losses losses;
	struct snapshot *latest;
	bool stream_ended, ticks_ended;
	GError *error;
};

static void add_sample(struct live *live, struct stream *stream, const struct stream_item *item)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&live->lock);

	profile_add(live->batch, stream, item);
	live->losses = *stream_losses(stream);
}

static void *read_stream(void *pointer)
{
	struct live *live = pointer;
	const struct stream_opts opts = { .stacks = live->opts.profile.stacks,
					  .names_at_once = true,
					  .detail = live->opts.profile.detail };
	OWNED(locations) locations = locations_create();
	GError *error = NULL;
	OWNED(stream) stream = stream_open(live->inputs, 0, locations, &opts, &error);

	if (stream) {
		for (const struct stream_item *item; (item = stream_next(stream));)
			add_sample(live, stream, item);
		stream_finish(stream, &error);
	}

	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&live->lock);

	live->error = error;
	live->stream_ended = true;
	g_cond_broadcast(&live->changed);
	return NULL;
}

/* At @deadline_us, or as soon as the stream has ended. */
static struct profile *take_batch(struct live *live, int64_t deadline_us, bool *is_last)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&live->lock);

	while (!live->stream_ended && g_cond_wait_until(&live->changed, &live->lock, deadline_us))
		continue;

	struct profile *batch = live->batch;

	live->batch = profile_create(live->inputs, &live->opts.profile);
	*is_last = live->stream_ended;
	return batch;
}

static void publish(struct live *live, const GPtrArray *window, bool is_last)
{
	struct profile *merged = profile_create(live->inputs, &live->opts.profile);

	for (size_t i = 0; i < window->len; i++)
		profile_merge(merged, window->pdata[i]);

	struct snapshot *snapshot = snapshot_create(merged);
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&live->lock);

	merged->losses = live->losses;
	snapshot_destroy(live->latest);
	live->latest = snapshot;
	live->ticks_ended = is_last;
	g_cond_broadcast(&live->changed);
}

/* Until the first samples are in, ticks are short and show nothing. */
static void *tick(void *pointer)
{
	struct live *live = pointer;
	g_autoptr(GPtrArray) window = g_ptr_array_new_with_free_func((GDestroyNotify)profile_destroy);

	for (bool is_last = false; !is_last;) {
		int64_t wait_us = window->len ? (int64_t)(live->opts.tick_ns / 1000) : FIRST_TICK_US;
		OWNED(profile) batch = take_batch(live, g_get_monotonic_time() + wait_us, &is_last);

		if (!window->len && !batch->rows->len && !is_last)
			continue;
		if (window->len == live->opts.window_ticks)
			g_ptr_array_remove_index(window, 0);
		g_ptr_array_add(window, g_steal_pointer(&batch));
		publish(live, window, is_last);
	}
	return NULL;
}

struct live *live_start(struct inputs *inputs, const struct live_opts *opts)
{
	struct live *live = g_new0(struct live, 1);

	live->inputs = inputs;
	live->opts = *opts;
	g_mutex_init(&live->lock);
	g_cond_init(&live->changed);
	live->batch = profile_create(inputs, &opts->profile);
	live->reader = g_thread_new("rep-read", read_stream, live);
	live->ticker = g_thread_new("rep-tick", tick, live);
	return live;
}

void live_destroy(struct live *live)
{
	if (!live)
		return;
	g_thread_join(live->reader);
	g_thread_join(live->ticker);
	snapshot_destroy(live->latest);
	profile_destroy(live->batch);
	g_clear_error(&live->error);
	g_cond_clear(&live->changed);
	g_mutex_clear(&live->lock);
	g_free(live);
}

struct snapshot *live_take(struct live *live, unsigned wait_ms)
{
	int64_t deadline_us = g_get_monotonic_time() + wait_ms * G_TIME_SPAN_MILLISECOND;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&live->lock);

	while (!live->latest && !live->ticks_ended && g_cond_wait_until(&live->changed, &live->lock, deadline_us))
		continue;
	return g_steal_pointer(&live->latest);
}

bool live_has_ended(struct live *live, GError **error)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&live->lock);

	if (!live->ticks_ended || live->latest)
		return false;
	if (live->error)
		g_propagate_error(error, g_error_copy(live->error));
	return true;
}
