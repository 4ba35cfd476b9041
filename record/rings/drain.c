#include "record/rings/drain.h"

#include "format/descriptor.h"
#include "record/target/urgency.h"

#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#define ROUND_INTERVAL_MS 100
#define SHRUNK_ROUND_INTERVAL_MS 5
#define RINGS_PER_THREAD 32
#define WAKEUPS_AT_ONCE 64
#define WAKEUP_BURST 64
#define PACED_BELOW_HZ 500
#define PAUSE_MOST_US 10000

struct drain {
	struct ring_set *rings;
	const struct header *dump_events;
	struct drain_opts opts;
	int epoll_fd, stop_fd;
	GThread *watcher;
	int64_t pause_us, paced_until_us;

	GMutex reading; /* held by whoever reads rings, or directs the helpers to */
	bool makes_rounds;

	GThreadPool *helpers; /* NULL if one thread is enough */
	GAsyncQueue *helped;  /* an entry from each helper that has finished its share of a round */
	unsigned next_ring;
};

static void read_side_band(struct drain *drain, struct ring *ring)
{
	GBytes *block = ring_read(ring, NULL);

	if (block)
		drain->opts.sink.side_band(drain->opts.sink.context, block);
}

static void read_share_of_samples(struct drain *drain)
{
	const GPtrArray *rings = drain->rings->samples;

	for (unsigned i; (i = g_atomic_int_add(&drain->next_ring, 1)) < rings->len;) {
		GBytes *block = ring_read(rings->pdata[i], drain->dump_events);

		if (block)
			drain->opts.sink.samples(drain->opts.sink.context, block);
	}
}

static void help(void *task, G_GNUC_UNUSED void *unused)
{
	struct drain *drain = task;

	urgency_raise(drain->opts.realtime_priority);
	read_share_of_samples(drain);
	g_async_queue_push(drain->helped, drain);
}

static void read_round(struct drain *drain)
{
	for (size_t i = 0; i < drain->rings->side_band->len; i++)
		read_side_band(drain, drain->rings->side_band->pdata[i]);
	drain->next_ring = 0;
	for (unsigned i = 1; i < drain->opts.threads; i++)
		g_thread_pool_push(drain->helpers, drain, NULL);
	read_share_of_samples(drain);
	for (unsigned i = 1; i < drain->opts.threads; i++)
		g_async_queue_pop(drain->helped);
	drain->opts.sink.end_round(drain->opts.sink.context);
}

void drain_make_round(struct drain *drain)
{
	g_mutex_lock(&drain->reading);
	drain->makes_rounds = true;
	read_round(drain);
	g_mutex_unlock(&drain->reading);
}

/*
 * Each mapping wakes us, so that its file is held while its process lives. At a low rate a short process is seldom
 * sampled, and a stream of them would make the wake-ups most of our cost. So after a burst, pause between them.
 */
static void pace(struct drain *drain)
{
	int64_t now_us = g_get_monotonic_time();

	drain->paced_until_us = MAX(drain->paced_until_us, now_us) + drain->pause_us;
	if (drain->paced_until_us > now_us + WAKEUP_BURST * drain->pause_us)
		g_usleep(drain->pause_us);
}

/* A wake-up carries its side-band ring, NULL for any sample ring, or the drain itself to stop it. */
static void *watch_rings(void *context)
{
	struct drain *drain = context;
	int64_t interval_ms = drain->rings->shrunk ? SHRUNK_ROUND_INTERVAL_MS : ROUND_INTERVAL_MS;
	int64_t now_ms = g_get_monotonic_time() / 1000, due_ms = now_ms + interval_ms;

	urgency_raise(drain->opts.realtime_priority);
	for (bool stopping = false; !stopping;) {
		struct epoll_event wakeups[WAKEUPS_AT_ONCE];
		int count = epoll_wait(drain->epoll_fd, wakeups, WAKEUPS_AT_ONCE, due_ms - now_ms);

		g_mutex_lock(&drain->reading);
		now_ms = g_get_monotonic_time() / 1000;
		for (int i = 0; i < count; i++) {
			if (wakeups[i].data.ptr == drain)
				stopping = true;
			else if (wakeups[i].data.ptr)
				read_side_band(drain, wakeups[i].data.ptr);
			else
				due_ms = now_ms;
		}
		if (now_ms >= due_ms) {
			if (drain->makes_rounds && !drain->opts.sink.is_full(drain->opts.sink.context))
				read_round(drain);
			due_ms = now_ms + interval_ms;
		}
		g_mutex_unlock(&drain->reading);
		if (drain->pause_us && !stopping)
			pace(drain);
	}
	return NULL;
}

/*
 * Edge-triggered, because the event of a task that has ended reports a hang-up for ever, while those of other tasks
 * still fill its ring and wake it.
 */
static bool watch(const struct drain *drain, int fd, void *wakeup)
{
	struct epoll_event wanted = { .events = EPOLLIN | EPOLLET, .data.ptr = wakeup };

	return epoll_ctl(drain->epoll_fd, EPOLL_CTL_ADD, fd, &wanted) == 0;
}

static bool watch_all(struct drain *drain)
{
	const GPtrArray *side_band = drain->rings->side_band, *samples = drain->rings->samples;
	bool watching = drain->epoll_fd >= 0 && drain->stop_fd >= 0 && watch(drain, drain->stop_fd, drain);

	for (size_t i = 0; watching && i < side_band->len; i++)
		watching = watch(drain, ((struct ring *)side_band->pdata[i])->fd, side_band->pdata[i]);
	for (size_t i = 0; watching && i < samples->len; i++)
		watching = watch(drain, ((struct ring *)samples->pdata[i])->fd, NULL);
	return watching;
}

/* The time between samples, if every event's rate is low; else 0. */
static int64_t choose_pause_us(const struct header *header)
{
	int64_t pause_us = PAUSE_MOST_US;

	for (size_t i = 0; i < header->events->len; i++) {
		const struct event *event = header_event(header, i);

		if (event_is_dummy(event))
			continue;
		if (!event->attr.freq || event->attr.sample_freq >= PACED_BELOW_HZ || event->attr.context_switch)
			return 0;
		pause_us = MIN(pause_us, G_USEC_PER_SEC / (int64_t)MAX(event->attr.sample_freq, 1));
	}
	return pause_us;
}

/* A reader that each sample wakes may be woken by the samples of its own work, and never rest. */
static bool wakes_for_each_sample(const struct header *header)
{
	const struct perf_event_attr *attr = &header_event(header, 0)->attr;

	return attr->watermark && attr->wakeup_watermark < (unsigned)getpagesize();
}

static bool check_realtime(unsigned priority, GError **error)
{
	struct sched_param wanted = { .sched_priority = priority }, before;
	int policy = sched_getscheduler(0);

	if (!priority)
		return true;
	sched_getparam(0, &before);
	if (sched_setscheduler(0, SCHED_FIFO, &wanted) < 0)
		return fail_errno(error, "cannot take the real-time priority %u", priority);
	sched_setscheduler(0, policy, &before);
	return true;
}

struct drain *drain_create(struct ring_set *rings, const struct header *header, const struct drain_opts *opts,
			   GError **error)
{
	OWNED(drain) drain = g_new0(struct drain, 1);

	drain->rings = rings;
	drain->dump_events = opts->has_dumps ? header : NULL;
	drain->pause_us = choose_pause_us(header);
	drain->opts = *opts;
	drain->opts.threads = opts->threads ? MIN(opts->threads, rings->samples->len)
					    : (rings->samples->len + RINGS_PER_THREAD - 1) / RINGS_PER_THREAD;
	drain->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	drain->stop_fd = eventfd(0, EFD_CLOEXEC);
	drain->helped = g_async_queue_new();
	g_mutex_init(&drain->reading);
	if (!watch_all(drain)) {
		fail_errno(error, "cannot watch the rings");
		return NULL;
	}
	if (!check_realtime(opts->realtime_priority, error))
		return NULL;
	if (!opts->realtime_priority && !wakes_for_each_sample(header))
		drain->opts.realtime_priority = RACING_PRIORITY;
	if (drain->opts.threads > 1 &&
	    !(drain->helpers = g_thread_pool_new(help, NULL, drain->opts.threads - 1, TRUE, error)))
		return NULL;
	drain->watcher = g_thread_try_new("rec-drain", watch_rings, drain, error);
	return drain->watcher ? g_steal_pointer(&drain) : NULL;
}

void drain_destroy(struct drain *drain)
{
	if (!drain)
		return;
	if (drain->watcher) {
		eventfd_write(drain->stop_fd, 1);
		g_thread_join(drain->watcher);
	}
	if (drain->helpers)
		g_thread_pool_free(drain->helpers, FALSE, TRUE);
	g_async_queue_unref(drain->helped);
	g_mutex_clear(&drain->reading);
	clear_fd(&drain->epoll_fd);
	clear_fd(&drain->stop_fd);
	g_free(drain);
}
