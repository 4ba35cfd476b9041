#include "record/session/feed.h"

#include "record/rings/block.h"

/* Reached only when the output stalls: the pipeline stops unwinding well before. */
#define BACKLOG_MOST ((size_t)384 << 20)
/* With few samples and many new processes, the side band is what would grow. */
#define SIDE_BAND_HISTORY_MOST ((size_t)16 << 20)

struct round {
	GQueue side_band, samples; /* GBytes */
	size_t side_band_bytes, sample_bytes;
};

struct feed {
	struct feed_opts opts;

	GMutex lock;
	GQueue rounds; /* struct round, oldest first */
	struct round current;
	size_t side_band_bytes, sample_bytes; /* in `rounds` */
};

struct feed *feed_create(const struct feed_opts *opts)
{
	struct feed *feed = g_new0(struct feed, 1);

	feed->opts = *opts;
	g_mutex_init(&feed->lock);
	return feed;
}

static void clear_round(struct round *round)
{
	g_queue_clear_full(&round->side_band, (GDestroyNotify)g_bytes_unref);
	g_queue_clear_full(&round->samples, (GDestroyNotify)g_bytes_unref);
}

static void free_round(void *round)
{
	clear_round(round);
	g_free(round);
}

void feed_destroy(struct feed *feed)
{
	if (!feed)
		return;
	g_queue_clear_full(&feed->rounds, free_round);
	clear_round(&feed->current);
	g_mutex_clear(&feed->lock);
	g_free(feed);
}

static void push_or_keep(struct feed *feed, GBytes *block, GQueue *kept, size_t *kept_bytes)
{
	if (!g_bytes_get_size(block)) {
		g_bytes_unref(block);
	} else if (!feed->opts.history_bytes) {
		pipeline_push(feed->opts.pipeline, block);
	} else {
		g_mutex_lock(&feed->lock);
		g_queue_push_tail(kept, block);
		*kept_bytes += g_bytes_get_size(block);
		g_mutex_unlock(&feed->lock);
	}
}

static GBytes *sift(const struct feed *feed, GBytes *block)
{
	return feed->opts.crowd ? crowd_sift(feed->opts.crowd, feed->opts.header, block) : block;
}

static void add_side_band(struct feed *feed, GBytes *block)
{
	pipeline_notice(feed->opts.pipeline, block);
	push_or_keep(feed, block, &feed->current.side_band, &feed->current.side_band_bytes);
}

/* The mappings and names of all outsiders would pile up in one process, and misname each other's samples. */
static bool is_not_of_outsider(G_GNUC_UNUSED void *context, const struct record *record)
{
	struct cursor body = record_body(record);
	bool is_of_task = record->type == PERF_RECORD_MMAP2 || record->type == PERF_RECORD_COMM ||
			  record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT;

	return !is_of_task || cursor_u32(&body) != 0;
}

static void take_side_band(void *context, GBytes *block)
{
	struct feed *feed = context;

	if (feed->opts.sees_outsiders)
		block = block_sift(feed->opts.header, block, is_not_of_outsider, NULL);
	add_side_band(feed, sift(feed, block));
}

static void add_samples(void *context, GBytes *block)
{
	struct feed *feed = context;

	push_or_keep(feed, sift(feed, block), &feed->current.samples, &feed->current.sample_bytes);
}

static void take_samples(void *context, GBytes *block)
{
	struct feed *feed = context;

	if (feed->opts.side_band_among_samples)
		pipeline_notice(feed->opts.pipeline, block);
	add_samples(feed, feed->opts.off_cpu ? off_cpu_take_dumps(feed->opts.off_cpu, block) : block);
}

void feed_add_ongoing_waits(struct feed *feed, uint64_t least_ns)
{
	if (feed->opts.off_cpu)
		off_cpu_collect_ongoing(feed->opts.off_cpu, least_ns, add_samples, feed);
}

static void pass_on_oldest(struct feed *feed, bool with_samples)
{
	struct round *round = g_queue_pop_head(&feed->rounds);

	for (GBytes *block; (block = g_queue_pop_head(&round->side_band));)
		pipeline_push(feed->opts.pipeline, block);
	for (GBytes *block; with_samples && (block = g_queue_pop_head(&round->samples));)
		pipeline_push(feed->opts.pipeline, block);
	pipeline_end_round(feed->opts.pipeline);
	feed->side_band_bytes -= round->side_band_bytes;
	feed->sample_bytes -= round->sample_bytes;
	free_round(round);
}

static bool can_spare_oldest(const struct feed *feed)
{
	const struct round *oldest = feed->rounds.head ? feed->rounds.head->data : NULL;

	return oldest &&
	       (!oldest->sample_bytes || feed->sample_bytes - oldest->sample_bytes >= feed->opts.history_bytes ||
		feed->side_band_bytes > SIDE_BAND_HISTORY_MOST);
}

static void add_to_history(struct feed *feed)
{
	g_mutex_lock(&feed->lock);
	if (feed->current.sample_bytes || feed->current.side_band_bytes) {
		feed->side_band_bytes += feed->current.side_band_bytes;
		feed->sample_bytes += feed->current.sample_bytes;
		g_queue_push_tail(&feed->rounds, g_memdup2(&feed->current, sizeof(feed->current)));
		feed->current = (struct round){ 0 };
	}
	while (can_spare_oldest(feed))
		pass_on_oldest(feed, false);
	g_mutex_unlock(&feed->lock);
}

static void end_round(void *context)
{
	struct feed *feed = context;
	GBytes *modules = module_watch_collect(feed->opts.modules);

	if (modules)
		add_side_band(feed, modules);
	if (feed->opts.off_cpu)
		add_samples(feed, off_cpu_collect_ended(feed->opts.off_cpu));
	if (feed->opts.history_bytes)
		add_to_history(feed);
	else
		pipeline_end_round(feed->opts.pipeline);
}

static bool is_full(void *context)
{
	return pipeline_backlog_bytes(((struct feed *)context)->opts.pipeline) > BACKLOG_MOST;
}

struct drain_sink feed_sink(struct feed *feed)
{
	return (struct drain_sink){ feed, take_side_band, take_samples, is_full, end_round };
}

void feed_add_described(void *feed, GByteArray *records)
{
	struct pipeline *pipeline = ((struct feed *)feed)->opts.pipeline;
	g_autoptr(GBytes) block = g_byte_array_free_to_bytes(records);

	if (!g_bytes_get_size(block))
		return;
	pipeline_notice(pipeline, block);
	pipeline_push(pipeline, g_steal_pointer(&block));
}

void feed_release_history(struct feed *feed)
{
	g_mutex_lock(&feed->lock);
	while (feed->rounds.length)
		pass_on_oldest(feed, true);
	pipeline_flush(feed->opts.pipeline);
	g_mutex_unlock(&feed->lock);
}
