/* Turns the samples of a stream into a profile's keys and rows. */
#include "common/trace/tracepoints.h"
#include "format/features.h"
#include "report/model/profile_tables.h"

/* They stay the same for as long as a thread keeps its name. */
#define PER_THREAD_COLUMNS                                                                                             \
	(COLUMN_BIT(COLUMN_COMM) | COLUMN_BIT(COLUMN_PID) | COLUMN_BIT(COLUMN_TID) | COLUMN_BIT(COLUMN_HOST) |         \
	 COLUMN_BIT(COLUMN_FILE))

/* A pipe may announce more events as it goes. */
static void learn_events(struct profile *profile)
{
	const struct header *header = reader_header(stream_reader(profile->tables->stream));
	GArray *ids = profile->tables->event_ids;
	OWNED(tracepoints) tracepoints = tracepoints_create(header, NULL, NULL);

	while (ids->len < header->events->len) {
		const struct event *event = header_event(header, ids->len);
		g_autofree char *name = profile->inputs->opts->wall ? g_strdup("wall-time")
								    : tracepoints_event_name(tracepoints, event);
		uint32_t leader =
			event->leader < ids->len ? g_array_index(ids, uint32_t, event->leader) : profile->events->len;
		uint32_t id = profile_add_event(profile, name, &event->attr, leader);

		g_array_append_val(ids, id);
	}
}

static G_GNUC_NO_INLINE void begin_stream(struct profile *profile, struct stream *stream)
{
	struct profile_tables *tables = profile->tables;
	const struct header *header = reader_header(stream_reader(stream));
	struct clock_reference clock;

	tables->stream = stream;
	tables->host =
		object_table_text(profile->inputs->objects, header_string(header, FEATURE_HOSTNAME) ?: "[unknown]");
	tables->file = object_table_text(profile->inputs->objects, reader_status(stream_reader(stream))->name);
	tables->no_cgroup = object_table_text(profile->inputs->objects, "N/A");
	tables->first_time = UINT64_MAX;
	if (profile->opts.columns & TEXT_COLUMNS)
		tables->payloads = payload_text_create(stream, &tables->texts, profile->opts.raw_payloads);
	header_clock_reference(header, &clock);
	profile->epoch_ns = clock.wall_ns - clock.sample_ns;
	learn_events(profile);
}

static uint64_t bucket_width(const struct profile *profile, uint64_t time)
{
	return profile->opts.time_bucket_ns ?: UINT64_C(1) << growing_bucket_shift(time - profile->tables->first_time);
}

static uint64_t time_bucket(const struct profile *profile, uint64_t time)
{
	return time - time % bucket_width(profile, time);
}

static uint64_t branch_flags(const struct branch *branch)
{
	return branch->mispredicted * BRANCH_MISPREDICTED | branch->predicted * BRANCH_PREDICTED |
	       branch->in_transaction * BRANCH_IN_TRANSACTION | branch->aborted * BRANCH_ABORTED |
	       (uint64_t)branch->cycles << BRANCH_CYCLES_SHIFT;
}

static location_id location_at(struct profile *profile, uint64_t runtime_addr)
{
	struct located located = stream_locate(profile->tables->stream, runtime_addr);

	return locations_intern(profile->locations, &located);
}

static inline uint64_t column_value(struct profile *profile, enum column column, const struct stream_item *item,
				    const struct branch *branch)
{
	struct profile_tables *tables = profile->tables;
	const struct sample *sample = item->sample;

	switch (column) {
	case COLUMN_COMM:
		return (uintptr_t)item->thread->comm;
	case COLUMN_PID:
		return item->thread->process->pid;
	case COLUMN_TID:
		return item->thread->tid;
	case COLUMN_CPU:
		return sample->cpu;
	case COLUMN_CGROUP:
		return (uintptr_t)(machine_cgroup(stream_machine(tables->stream), sample->cgroup) ?: tables->no_cgroup);
	case COLUMN_HOST:
		return (uintptr_t)tables->host;
	case COLUMN_FILE:
		return (uintptr_t)tables->file;
	case COLUMN_TIME:
		return time_bucket(profile, sample->time);
	case COLUMN_WAITING:
		return item->waiting;
	case COLUMN_BRANCH_FROM:
		return location_at(profile, branch->from);
	case COLUMN_BRANCH_TO:
		return location_at(profile, branch->to);
	case COLUMN_BRANCH_FLAGS:
		return branch_flags(branch);
	case COLUMN_DATA:
		return location_at(profile, sample->addr);
	case COLUMN_DATA_SOURCE:
		return sample->data_src;
	case COLUMN_WEIGHT:
		return sample->weight;
	case COLUMN_PAYLOAD:
		return (uintptr_t)payload_text_of(tables->payloads, sample, NULL);
	default:
		return (uintptr_t)payload_text_of(tables->payloads, sample,
						  profile->opts.fields[column - COLUMN_FIRST_FIELD]);
	}
}

static void renew_key(struct profile *profile, struct recent_key *recent, uint32_t event,
		      const struct stream_item *item, const struct branch *branch)
{
	struct profile_tables *tables = profile->tables;
	uint64_t *values = recent->key.values, changes = (values[0] ^ event) | !recent->id_after;

	values[0] = event;
	for (size_t i = 0; i < tables->column_count; i++) {
		uint64_t value = column_value(profile, tables->columns[i], item, branch);

		changes |= values[i + 1] ^ value;
		values[i + 1] = value;
	}
	if (changes)
		recent->id_after = profile_intern_key(tables, &recent->key) + 1;
}

/* Let the thread's later samples take the same key, for as long as nothing in it can change. */
static void extend_key(struct profile *profile, struct recent_key *recent, const struct stream_item *item)
{
	const struct sample *sample = item->sample;
	uint64_t varying = profile->opts.columns & ~PER_THREAD_COLUMNS;

	if (!event_has(sample->event, PERF_SAMPLE_CGROUP))
		varying &= ~COLUMN_BIT(COLUMN_CGROUP);
	if (!profile->inputs->opts->wall)
		varying &= ~COLUMN_BIT(COLUMN_WAITING);
	if (varying & ~COLUMN_BIT(COLUMN_TIME) || profile->opts.by_weight) {
		recent->duration = 0;
		return;
	}
	recent->thread_serial = item->thread->serial;
	recent->comm = item->thread->comm;
	recent->event = sample->event;
	recent->from = sample->time;
	recent->duration = UINT64_MAX - sample->time;
	if (varying)
		recent->duration =
			time_bucket(profile, sample->time) + bucket_width(profile, sample->time) - sample->time;
}

static inline void queue_row(struct profile *profile, const struct recent_key *key, const struct stream_item *item,
			     const struct located *ip, uint64_t period)
{
	struct row_table *rows = &profile->tables->rows;
	struct queued_row *queued = row_table_queue(rows, ip);
	uint32_t event = key->key.values[0];

	queued->row = (struct row){ .key = key->id_after - 1, .event = event, .samples = 1, .period = period };
	queued->time = item->sample->time;
	event_at(profile, event)->samples++;
	event_at(profile, event)->period += period;
	if (item->depth)
		row_table_queue_stack(rows, queued, item);
}

static void queue_branches(struct profile *profile, struct recent_key *recent, uint32_t event,
			   const struct stream_item *item)
{
	const struct stream_item stackless = { .sample = item->sample };

	for (size_t i = 0; i < sample_branch_count(item->sample); i++) {
		struct branch branch = sample_branch(item->sample, i);
		struct located from = stream_locate(profile->tables->stream, branch.from);

		renew_key(profile, recent, event, item, &branch);
		queue_row(profile, recent, &stackless, &from, 1);
	}
}

static G_GNUC_NO_INLINE void queue_with_new_key(struct profile *profile, struct stream *stream,
						struct recent_key *recent, const struct stream_item *item)
{
	static const struct branch no_branch;
	struct profile_tables *tables = profile->tables;
	const struct sample *sample = item->sample;
	uint64_t period = sample->period;

	if (G_UNLIKELY(tables->stream != stream))
		begin_stream(profile, stream);
	if (G_UNLIKELY(sample->event->index >= tables->event_ids->len))
		learn_events(profile);
	tables->first_time = MIN(tables->first_time, sample->time);
	profile->first_time = MIN(profile->first_time ?: sample->time, sample->time);

	uint32_t event = g_array_index(tables->event_ids, uint32_t, sample->event->index);

	event_at(profile, event)->taken++;
	if (G_UNLIKELY(profile->opts.branches)) {
		queue_branches(profile, recent, event, item);
		return;
	}
	if (G_UNLIKELY(profile->opts.by_weight))
		period = MAX(sample_weight_part(sample->event->attr.sample_type, sample->weight, WEIGHT_MAIN), 1);
	renew_key(profile, recent, event, item, &no_branch);
	extend_key(profile, recent, item);
	queue_row(profile, recent, item, &item->ip, period);
}

void profile_queue(struct profile *profile, struct stream *stream, const struct stream_item *item)
{
	const struct sample *sample = item->sample;
	const struct thread *thread = item->thread;
	struct recent_key *recent = &profile->tables->recent_keys[thread->tid % RECENT_KEYS];

	profile->last_time = MAX(profile->last_time, sample->time);
	if (sample->time - recent->from >= recent->duration || recent->thread_serial != thread->serial ||
	    recent->comm != thread->comm || recent->event != sample->event) {
		queue_with_new_key(profile, stream, recent, item);
		return;
	}
	event_at(profile, recent->key.values[0])->taken++;
	queue_row(profile, recent, item, &item->ip, sample->period);
}

void profile_add(struct profile *profile, struct stream *stream, const struct stream_item *item)
{
	profile_queue(profile, stream, item);
	row_table_flush(&profile->tables->rows);
}

/* A thread's first name also goes to the samples from before it was announced, as in perf. */
static void rename_threads(struct profile *profile, const struct machine *machine)
{
	size_t place = profile->tables->place[COLUMN_COMM], count = profile_key_count(profile);
	g_autofree uint32_t *renamed = g_new(uint32_t, count);

	for (uint32_t id = 0; id < count; id++) {
		struct key key = profile_key_at(profile, id);
		const char *comm = (const char *)(uintptr_t)key.values[place];

		key.values[place] = *comm == ':' ? (uintptr_t)machine_later_comm(machine, comm) : (uintptr_t)comm;
		renamed[id] = key.values[place] == (uintptr_t)comm ? id : profile_intern_key(profile->tables, &key);
	}
	for (size_t i = 0; i < profile->rows->len; i++)
		g_array_index(profile->rows, struct row, i).key =
			renamed[g_array_index(profile->rows, struct row, i).key];
}

void profile_end_stream(struct profile *profile, struct stream *stream)
{
	struct profile_tables *tables = profile->tables;

	if (tables->stream != stream)
		begin_stream(profile, stream);
	row_table_flush(&tables->rows);
	learn_events(profile);
	for (uint32_t i = 0; i < tables->event_ids->len; i++)
		weight_add(&event_at(profile, g_array_index(tables->event_ids, uint32_t, i))->hidden,
			   stream_hidden(stream, i));
	if (tables->place[COLUMN_COMM])
		rename_threads(profile, stream_machine(stream));
	losses_add(&profile->losses, stream_losses(stream));
	g_clear_pointer(&tables->payloads, payload_text_destroy);
	g_array_set_size(tables->event_ids, 0);
	memset(tables->recent_keys, 0, sizeof(tables->recent_keys));
	tables->stream = NULL;
}
