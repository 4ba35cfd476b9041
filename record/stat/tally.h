/* The counts of rec stat: a row for each line that is printed, averaged over the periods added since the last reset. */
#pragma once

#include "record/bpf/meter.h"
#include "record/stat/place_list.h"

#include <sys/resource.h>

/** A running mean and variance. */
struct average {
	uint64_t count;
	double mean, squares;
};

void average_add(struct average *average, double value);

/** The standard error of the mean, which is what perf calls the spread. */
double average_error(const struct average *average);
double average_error_percent(const struct average *average);

struct row {
	const struct live_event *event;
	size_t first, count;	   /* in the list; the instances of an uncore PMU share a row */
	const struct place *place; /* NULL for the sum of all */
	const char *cgroup;	   /* or NULL */
	bool can_be_multiplexed;
	struct reading last;  /* at the end of the period before */
	struct average value; /* scaled up for the time without a counter, in the event's own units */
	struct average enabled_ns, running_ns;
};

struct program_row {
	struct program_runs last;
	struct average runs, time_ns;
};

struct tally {
	GArray *rows;	  /* struct row */
	GArray *programs; /* struct program_row */
	struct average elapsed_ns, user_ns, system_ns;
	struct place_list places;
	const struct event_list *events;
	const struct meter *meter;
	bool scales;
};

struct tally_opts {
	enum breakdown breakdown;
	bool no_scale;
};

/** @events are open. They, @target and @meter, which may be NULL, are borrowed. */
struct tally *tally_create(const struct event_list *events, const struct target *target, const struct meter *meter,
			   const struct tally_opts *opts);
void tally_destroy(struct tally *tally);
DEFINE_OWNED(tally)

/** Count from now: what the counters hold so far is left out. */
void tally_begin(struct tally *tally);

/** Add what was counted since tally_begin() or the last period. @usage is that of a command that has ended, or NULL. */
void tally_add_period(struct tally *tally, uint64_t elapsed_ns, const struct rusage *usage);

/** Forget the periods so far. */
void tally_reset(struct tally *tally);

static inline struct row *tally_row(const struct tally *tally, size_t index)
{
	return &g_array_index(tally->rows, struct row, index);
}

static inline struct program_row *tally_program(const struct tally *tally, size_t index)
{
	return &g_array_index(tally->programs, struct program_row, index);
}

static inline bool row_is_counted(const struct row *row)
{
	return row->running_ns.mean > 0;
}

/** cpu-clock or task-clock. */
static inline bool row_is_clock(const struct row *row)
{
	return row->event->attr.type == PERF_TYPE_SOFTWARE && row->event->attr.config <= PERF_COUNT_SW_TASK_CLOCK;
}
