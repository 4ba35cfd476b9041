#include "record/stat/tally.h"

#include "format/nanoseconds.h"
#include "record/events/pmu.h"

#include <math.h>
#include <unistd.h>

void average_add(struct average *average, double value)
{
	double step = value - average->mean;

	average->mean += step / ++average->count;
	average->squares += step * (value - average->mean);
}

double average_error(const struct average *average)
{
	return average->count > 1 ? sqrt(average->squares / (average->count - 1) / average->count) : 0;
}

double average_error_percent(const struct average *average)
{
	return average->mean > 0 ? 100 * average_error(average) / average->mean : 0;
}

static bool is_another_instance(const struct live_event *event, const struct live_event *first)
{
	return event->pmu && event->pmu->is_uncore && event->position == first->position;
}

static bool is_shown(const struct tally *tally, const struct row *row)
{
	for (size_t index = row->first; index < row->first + row->count; index++) {
		const struct live_event *event = event_list_at(tally->events, index);

		for (size_t i = 0; i < event->descriptors->len; i++)
			if (place_list_find(&tally->places, live_event_descriptor(event, i)) == row->place)
				return true;
	}
	return row->event->unsupported || (row->event->tool && row->place == tally->places.all->pdata[0]);
}

/* Software events never wait for a counter, though in a cgroup or on chosen CPUs their times can look as if they did.
 */
static bool can_be_multiplexed(const struct event_list *events, const struct live_event *event)
{
	for (size_t i = 0; i < events->events->len; i++) {
		const struct live_event *other = event_list_at(events, i);
		uint32_t type = other->attr.type;

		if (other->leader == event->leader && !other->unsupported && type != PERF_TYPE_SOFTWARE &&
		    type != PERF_TYPE_TRACEPOINT && type != PERF_TYPE_BREAKPOINT)
			return true;
	}
	return false;
}

static void add_rows(struct tally *tally, struct row row)
{
	if (tally->places.breakdown == BY_NOTHING)
		g_array_append_val(tally->rows, row);
	for (size_t i = 0; i < tally->places.all->len; i++) {
		row.place = tally->places.all->pdata[i];
		if (is_shown(tally, &row))
			g_array_append_val(tally->rows, row);
	}
}

struct tally *tally_create(const struct event_list *events, const struct target *target, const struct meter *meter,
			   const struct tally_opts *opts)
{
	struct tally tally = { .rows = g_array_new(FALSE, FALSE, sizeof(struct row)),
			       .programs = g_array_new(FALSE, TRUE, sizeof(struct program_row)),
			       .events = events,
			       .meter = meter,
			       .scales = !opts->no_scale };

	place_list_init(&tally.places, opts->breakdown, target);
	for (size_t i = 0; i < events->events->len;) {
		struct row row = { .event = event_list_at(events, i), .first = i };
		const struct target_cgroup *cgroup = live_event_cgroup(row.event, target);

		do
			i++;
		while (opts->breakdown != BY_CPU && i < events->events->len &&
		       is_another_instance(event_list_at(events, i), row.event));
		row.count = i - row.first;
		row.can_be_multiplexed = can_be_multiplexed(events, row.event);
		row.cgroup = cgroup ? cgroup->name : target->cgroups->len ? "" : NULL;
		add_rows(&tally, row);
	}
	g_array_set_size(tally.programs, meter ? meter_program_count(meter) : 0);
	return g_memdup2(&tally, sizeof(tally));
}

void tally_destroy(struct tally *tally)
{
	if (!tally)
		return;
	place_list_deinit(&tally->places);
	g_array_unref(tally->rows);
	g_array_unref(tally->programs);
	g_free(tally);
}

/* A pinned event that could not get a counter reads as the end of a file. */
static struct reading read_descriptor(int fd)
{
	struct reading reading;

	return read(fd, &reading, sizeof(reading)) == sizeof(reading) ? reading : (struct reading){ 0 };
}

static struct reading read_row(const struct tally *tally, const struct row *row)
{
	struct reading sum = { 0 };

	for (size_t index = row->first; index < row->first + row->count; index++) {
		const struct live_event *event = event_list_at(tally->events, index);

		for (size_t i = 0; i < event->descriptors->len; i++) {
			const struct event_descriptor *descriptor = live_event_descriptor(event, i);

			if (place_list_find(&tally->places, descriptor) == row->place)
				reading_add(&sum, tally->meter ? meter_read_event(tally->meter, index, descriptor->cpu)
							       : read_descriptor(descriptor->fd));
		}
	}
	return sum;
}

void tally_begin(struct tally *tally)
{
	for (size_t i = 0; i < tally->rows->len; i++)
		tally_row(tally, i)->last = read_row(tally, tally_row(tally, i));
	for (size_t i = 0; i < tally->programs->len; i++)
		tally_program(tally, i)->last = meter_read_runs(tally->meter, i);
}

static uint64_t timeval_ns(struct timeval time)
{
	return time.tv_sec * NS_PER_SECOND + time.tv_usec * NS_PER_US;
}

static struct reading read_tool(enum tool_event tool, uint64_t elapsed_ns, const struct rusage *usage)
{
	if (tool == TOOL_DURATION_TIME)
		return (struct reading){ elapsed_ns, elapsed_ns, elapsed_ns };
	if (!usage)
		return (struct reading){ 0 };
	return (struct reading){ timeval_ns(tool == TOOL_USER_TIME ? usage->ru_utime : usage->ru_stime), elapsed_ns,
				 elapsed_ns };
}

static struct reading read_change(const struct tally *tally, struct row *row)
{
	struct reading before = row->last;

	row->last = read_row(tally, row);
	if (row->last.enabled_ns < before.enabled_ns)
		return (struct reading){ 0 };
	return (struct reading){ row->last.value - before.value, row->last.enabled_ns - before.enabled_ns,
				 row->last.running_ns - before.running_ns };
}

static void row_add_reading(struct row *row, struct reading reading, bool scales)
{
	if (!row->can_be_multiplexed)
		reading.running_ns = reading.enabled_ns = MAX(reading.running_ns, reading.enabled_ns);

	bool was_multiplexed = reading.running_ns && reading.running_ns < reading.enabled_ns;
	double factor = scales && was_multiplexed ? (double)reading.enabled_ns / reading.running_ns : 1;

	/* A run in which it never had a counter says nothing of its value. */
	if (reading.running_ns || !reading.enabled_ns)
		average_add(&row->value, reading.value * factor);
	average_add(&row->enabled_ns, reading.enabled_ns);
	average_add(&row->running_ns, reading.running_ns);
}

void tally_add_period(struct tally *tally, uint64_t elapsed_ns, const struct rusage *usage)
{
	for (size_t i = 0; i < tally->rows->len; i++) {
		struct row *row = tally_row(tally, i);

		row_add_reading(row,
				row->event->tool ? read_tool(row->event->tool, elapsed_ns, usage)
						 : read_change(tally, row),
				tally->scales);
	}
	for (size_t i = 0; i < tally->programs->len; i++) {
		struct program_row *program = tally_program(tally, i);
		struct program_runs now = meter_read_runs(tally->meter, i);

		average_add(&program->runs, now.count - program->last.count);
		average_add(&program->time_ns, now.time_ns - program->last.time_ns);
		program->last = now;
	}
	average_add(&tally->elapsed_ns, elapsed_ns);
	if (usage) {
		average_add(&tally->user_ns, timeval_ns(usage->ru_utime));
		average_add(&tally->system_ns, timeval_ns(usage->ru_stime));
	}
}

void tally_reset(struct tally *tally)
{
	const struct average none = { 0 };

	for (size_t i = 0; i < tally->rows->len; i++) {
		struct row *row = tally_row(tally, i);

		row->value = row->enabled_ns = row->running_ns = none;
	}
	for (size_t i = 0; i < tally->programs->len; i++)
		tally_program(tally, i)->runs = tally_program(tally, i)->time_ns = none;
	tally->elapsed_ns = tally->user_ns = tally->system_ns = none;
}
