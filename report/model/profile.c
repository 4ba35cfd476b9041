#include "report/model/profile.h"

#include "common/trace/tracepoints.h"
#include "format/features.h"
#include "report/model/payload_text.h"
#include "report/model/row_table.h"

#define TEXT_COLUMNS (COLUMN_BIT(COLUMN_PAYLOAD) | (COLUMN_BIT(COLUMN_COUNT) - COLUMN_BIT(COLUMN_FIRST_FIELD)))
/* They stay the same for as long as a thread keeps its name. */
#define THREAD_COLUMNS                                                                                                 \
	(COLUMN_BIT(COLUMN_COMM) | COLUMN_BIT(COLUMN_PID) | COLUMN_BIT(COLUMN_TID) | COLUMN_BIT(COLUMN_HOST) |         \
	 COLUMN_BIT(COLUMN_FILE))
#define RECENT_KEYS 64

/* The event, then the value of each column that was asked for. */
struct key {
	uint64_t values[1 + COLUMN_COUNT];
};

struct profile_tables {
	struct sequence_table keys, texts;
	struct row_table rows;
	enum column columns[COLUMN_COUNT];
	uint8_t place[COLUMN_COUNT]; /* of each column in a key */
	size_t column_count;
	struct recent_key {
		struct key key;
		uint32_t id_after; /* plus one */
		uint64_t thread_serial;
		const char *comm;
	} recent_keys[RECENT_KEYS]; /* by thread: its next sample mostly has the same */

	/* Of the stream that is being added. */
	struct stream *stream;
	GArray *event_ids; /* uint32_t, by the event's index in its recording */
	struct payload_text *payloads;
	const char *host, *file, *no_cgroup;
	uint64_t first_time;
};

static void event_clear(void *event)
{
	g_free(((struct profile_event *)event)->name);
}

struct profile *profile_create(struct inputs *inputs, const struct profile_opts *opts)
{
	struct profile *profile = g_new0(struct profile, 1);
	struct profile_tables *tables = g_new0(struct profile_tables, 1);

	profile->inputs = inputs;
	profile->opts = *opts;
	profile->locations = locations_create();
	profile->events = g_array_new(FALSE, TRUE, sizeof(struct profile_event));
	g_array_set_clear_func(profile->events, event_clear);
	profile->rows = growing_array_new(sizeof(struct row));
	profile->timeline = growing_array_new(sizeof(struct moment));
	profile->tables = tables;
	row_table_init(&tables->rows, profile->rows, opts->timeline ? profile->timeline : NULL);
	tables->event_ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	for (enum column column = 0; column < COLUMN_COUNT; column++) {
		if (opts->columns & COLUMN_BIT(column)) {
			tables->columns[tables->column_count++] = column;
			tables->place[column] = tables->column_count;
		}
	}
	return profile;
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;

	struct profile_tables *tables = profile->tables;

	payload_text_destroy(tables->payloads);
	sequence_table_deinit(&tables->keys);
	sequence_table_deinit(&tables->texts);
	row_table_deinit(&tables->rows);
	g_array_unref(tables->event_ids);
	g_free(tables);
	locations_destroy(profile->locations);
	g_array_unref(profile->events);
	g_array_unref(profile->rows);
	g_array_unref(profile->timeline);
	g_free(profile);
}

static struct profile_event *event_at(const struct profile *profile, uint32_t id)
{
	return &g_array_index(profile->events, struct profile_event, id);
}

static uint32_t add_event(struct profile *profile, const char *escaped_name, const struct perf_event_attr *attr,
			  uint32_t leader)
{
	struct profile_event event = { .name = g_strdup(escaped_name), .attr = *attr, .leader = leader };

	g_array_append_val(profile->events, event);
	return profile->events->len - 1;
}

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
		uint32_t id = add_event(profile, name, &event->attr, leader);

		g_array_append_val(ids, id);
	}
}

static G_GNUC_NO_INLINE void begin_stream(struct profile *profile, struct stream *stream)
{
	struct profile_tables *tables = profile->tables;
	const struct header *header = reader_header(stream_reader(stream));
	struct cursor clock = header_feature(header, FEATURE_CLOCK_DATA);

	tables->stream = stream;
	memset(tables->recent_keys, 0, sizeof(tables->recent_keys));
	tables->host =
		object_table_text(profile->inputs->objects, header_string(header, FEATURE_HOSTNAME) ?: "[unknown]");
	tables->file = object_table_text(profile->inputs->objects, reader_status(stream_reader(stream))->name);
	tables->no_cgroup = object_table_text(profile->inputs->objects, "N/A");
	tables->first_time = UINT64_MAX;
	if (profile->opts.columns & TEXT_COLUMNS)
		tables->payloads = payload_text_create(stream, &tables->texts, profile->opts.raw_payloads);
	cursor_u64(&clock); /* the version and the clock's id */

	uint64_t wall_ns = cursor_u64(&clock);

	profile->epoch_ns = wall_ns - cursor_u64(&clock);
	learn_events(profile);
}

static uint64_t time_bucket(const struct profile *profile, uint64_t time)
{
	if (profile->opts.time_bucket_ns)
		return time - time % profile->opts.time_bucket_ns;

	unsigned shift = growing_bucket_shift(time - profile->tables->first_time);

	return time >> shift << shift;
}

static uint64_t branch_flags(const struct branch *branch)
{
	return branch->mispredicted * BRANCH_MISPREDICTED | branch->predicted * BRANCH_PREDICTED |
	       branch->in_transaction * BRANCH_IN_TRANSACTION | branch->aborted * BRANCH_ABORTED |
	       (uint64_t)branch->cycles << BRANCH_CYCLES_SHIFT;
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
		return stream_locate(tables->stream, branch->from);
	case COLUMN_BRANCH_TO:
		return stream_locate(tables->stream, branch->to);
	case COLUMN_BRANCH_FLAGS:
		return branch_flags(branch);
	case COLUMN_DATA:
		return stream_locate(tables->stream, sample->addr);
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

static uint32_t intern_key(struct profile_tables *tables, const struct key *key)
{
	return sequence_table_intern_words(&tables->keys, key->values, 1 + tables->column_count);
}

static G_GNUC_NO_INLINE void renew_key(struct profile *profile, struct recent_key *recent, uint32_t event,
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
		recent->id_after = intern_key(tables, &recent->key) + 1;
	recent->thread_serial = item->thread->serial;
	recent->comm = item->thread->comm;
}

static inline uint32_t key_of(struct profile *profile, uint32_t event, const struct stream_item *item,
			      const struct branch *branch)
{
	const struct thread *thread = item->thread;
	struct recent_key *recent = &profile->tables->recent_keys[thread->tid % RECENT_KEYS];

	if (profile->opts.columns & ~THREAD_COLUMNS || recent->thread_serial != thread->serial ||
	    recent->comm != thread->comm || recent->key.values[0] != event)
		renew_key(profile, recent, event, item, branch);
	return recent->id_after - 1;
}

static inline struct queued_row *queue_row(struct profile *profile, uint32_t event, uint32_t key, location_id ip,
					   uint64_t period)
{
	struct queued_row *queued = row_table_queue(&profile->tables->rows);

	queued->row = (struct row){ key, ip, 0, event, 1, period };
	event_at(profile, event)->samples++;
	event_at(profile, event)->period += period;
	return queued;
}

static G_GNUC_NO_INLINE void queue_branches(struct profile *profile, uint32_t event, const struct stream_item *item)
{
	for (size_t i = 0; i < sample_branch_count(item->sample); i++) {
		struct branch branch = sample_branch(item->sample, i);
		location_id from = stream_locate(profile->tables->stream, branch.from);

		queue_row(profile, event, key_of(profile, event, item, &branch), from, 1)->time = item->sample->time;
	}
}

void profile_queue(struct profile *profile, struct stream *stream, const struct stream_item *item)
{
	static const struct branch no_branch;
	struct profile_tables *tables = profile->tables;
	const struct sample *sample = item->sample;

	if (G_UNLIKELY(tables->stream != stream))
		begin_stream(profile, stream);
	if (G_UNLIKELY(sample->event->index >= tables->event_ids->len))
		learn_events(profile);
	tables->first_time = MIN(tables->first_time, sample->time);
	profile->first_time = MIN(profile->first_time ?: sample->time, sample->time);
	profile->last_time = MAX(profile->last_time, sample->time);

	uint32_t event = g_array_index(tables->event_ids, uint32_t, sample->event->index);

	event_at(profile, event)->taken++;
	if (G_UNLIKELY(profile->opts.branches)) {
		queue_branches(profile, event, item);
		return;
	}

	uint64_t period = sample->period;

	if (G_UNLIKELY(profile->opts.by_weight))
		period = MAX(sample_weight_part(sample->event->attr.sample_type, sample->weight, WEIGHT_MAIN), 1);

	struct queued_row *queued =
		queue_row(profile, event, key_of(profile, event, item, &no_branch), item->ip, period);

	queued->time = sample->time;
	if (item->depth)
		row_table_queue_stack(&tables->rows, queued, (struct stack){ item->stack, item->depth, item->cut });
}

void profile_add(struct profile *profile, struct stream *stream, const struct stream_item *item)
{
	profile_queue(profile, stream, item);
	row_table_flush(&profile->tables->rows);
}

static struct key key_at(const struct profile *profile, uint32_t id)
{
	struct span bytes = sequence_table_at(&profile->tables->keys, id);
	struct key key;

	memcpy(&key, bytes.bytes, bytes.size);
	return key;
}

/* A thread's first name also goes to the samples from before it was announced, as in perf. */
static void rename_threads(struct profile *profile, const struct machine *machine)
{
	size_t place = profile->tables->place[COLUMN_COMM], count = profile_key_count(profile);
	g_autofree uint32_t *renamed = g_new(uint32_t, count);

	for (uint32_t id = 0; id < count; id++) {
		struct key key = key_at(profile, id);
		const char *comm = (const char *)(uintptr_t)key.values[place];

		key.values[place] = *comm == ':' ? (uintptr_t)machine_later_comm(machine, comm) : (uintptr_t)comm;
		renamed[id] = key.values[place] == (uintptr_t)comm ? id : intern_key(profile->tables, &key);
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
	tables->stream = NULL;
}

/* An event goes to the first of its name that the other's earlier events have not taken. */
static void translate_events(struct profile *profile, const struct profile *other, uint32_t *ids)
{
	size_t known = profile->events->len;
	g_autofree bool *taken = g_new0(bool, known);

	for (uint32_t i = 0; i < other->events->len; i++) {
		const struct profile_event *event = event_at(other, i);
		uint32_t id = 0;

		while (id < known && (taken[id] || strcmp(event_at(profile, id)->name, event->name) != 0))
			id++;
		if (id < known)
			taken[id] = true;
		else
			id = add_event(profile, event->name, &event->attr, profile->events->len);
		event_at(profile, id)->samples += event->samples;
		event_at(profile, id)->period += event->period;
		event_at(profile, id)->taken += event->taken;
		weight_add(&event_at(profile, id)->hidden, event->hidden);
		ids[i] = id;
	}
}

static uint32_t translate_key(struct profile *profile, struct key key, const uint32_t *events,
			      const uint32_t *locations)
{
	struct profile_tables *tables = profile->tables;

	key.values[0] = events[key.values[0]];
	for (size_t i = 0; i < tables->column_count; i++) {
		uint64_t *value = &key.values[i + 1];
		const char *text = (const char *)(uintptr_t)*value;

		if (COLUMN_BIT(tables->columns[i]) & LOCATION_COLUMNS)
			*value = locations[*value];
		else if (COLUMN_BIT(tables->columns[i]) & TEXT_COLUMNS)
			*value = (uintptr_t)sequence_table_text(&tables->texts, text, strlen(text));
	}
	return intern_key(tables, &key);
}

static stack_id translate_stack(struct profile *profile, struct stack stack, const uint32_t *locations, GArray *scratch)
{
	location_id *frames = (location_id *)g_array_set_size(scratch, stack.depth + 1)->data;

	for (size_t i = 0; i < stack.depth; i++)
		frames[i] = locations[stack.frames[i]];
	frames[stack.depth] = stack.cut;
	return row_table_intern_stack(&profile->tables->rows, frames, stack.depth + 1);
}

void profile_merge(struct profile *profile, const struct profile *other)
{
	g_autofree uint32_t *events = g_new(uint32_t, other->events->len);
	g_autofree uint32_t *locations = g_new(uint32_t, locations_count(other->locations));
	g_autofree uint32_t *keys = g_new(uint32_t, profile_key_count(other));
	g_autofree uint32_t *stacks = g_new(uint32_t, profile_stack_count(other));
	g_autofree uint32_t *rows = g_new(uint32_t, other->rows->len);
	g_autoptr(GArray) scratch = g_array_new(FALSE, FALSE, sizeof(location_id));

	translate_events(profile, other, events);
	for (location_id i = 0; i < locations_count(other->locations); i++) {
		const struct located *located = locations_at(other->locations, i);

		locations[i] = locations_intern(profile->locations, located_location(located), located->mode);
	}
	for (uint32_t i = 0; i < profile_key_count(other); i++)
		keys[i] = translate_key(profile, key_at(other, i), events, locations);
	for (stack_id i = 0; i < profile_stack_count(other); i++)
		stacks[i] = translate_stack(profile, profile_stack(other, i), locations, scratch);
	for (size_t i = 0; i < other->rows->len; i++) {
		struct row row = g_array_index(other->rows, struct row, i);

		rows[i] = row_table_add(&profile->tables->rows,
					&(struct row){ keys[row.key], locations[row.ip], stacks[row.stack],
						       events[row.event], row.samples, row.period });
	}
	for (size_t i = 0; i < other->timeline->len; i++) {
		struct moment moment = g_array_index(other->timeline, struct moment, i);

		moment.row = rows[moment.row];
		g_array_append_val(profile->timeline, moment);
	}
	losses_add(&profile->losses, &other->losses);
	profile->first_time = MIN(profile->first_time ?: other->first_time, other->first_time ?: profile->first_time);
	profile->last_time = MAX(profile->last_time, other->last_time);
}

void profile_seal(struct profile *profile)
{
	pair_table_deinit(&profile->locations->table);
	row_table_seal(&profile->tables->rows);
}

size_t profile_key_count(const struct profile *profile)
{
	return profile->tables->keys.count;
}

uint64_t profile_value(const struct profile *profile, const struct row *row, enum column column)
{
	const struct profile_tables *tables = profile->tables;

	g_assert(tables->place[column]);
	return words_at((struct words){ sequence_table_at(&tables->keys, row->key).bytes }, tables->place[column]);
}

const char *profile_text(const struct profile *profile, const struct row *row, enum column column)
{
	return (const char *)(uintptr_t)profile_value(profile, row, column);
}

size_t profile_stack_count(const struct profile *profile)
{
	return profile->tables->rows.stacks.count;
}

struct stack profile_stack(const struct profile *profile, stack_id id)
{
	return row_table_stack(&profile->tables->rows, id);
}

struct stack profile_row_stack(const struct profile *profile, const struct row *row)
{
	return row->stack ? profile_stack(profile, row->stack) : (struct stack){ &row->ip, 1 };
}
