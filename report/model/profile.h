/*
 * The profile: the distinct rows of (event, key columns, ip, stack) in one or more recordings, each with its weights.
 * Every view that aggregates reads only this, and the labels of its locations (report/model/labels.h).
 */
#pragma once

#include "report/model/stream.h"

/** What a view can ask to have rows split by. Each value is a uint64_t. */
enum column {
	COLUMN_COMM, /* an escaped, interned string: see profile_text() */
	COLUMN_PID,
	COLUMN_TID,
	COLUMN_CPU,
	COLUMN_CGROUP,	/* a string */
	COLUMN_HOST,	/* a string */
	COLUMN_FILE,	/* a string */
	COLUMN_TIME,	/* the start of a bucket of `time_bucket_ns` */
	COLUMN_WAITING, /* 1 for time off the CPU, with --wall */
	COLUMN_COUNT
};

#define COLUMN_BIT(column) (UINT64_C(1) << (column))

struct profile_opts {
	uint64_t columns; /* COLUMN_BIT()s */
	bool stacks;
	enum symbol_detail detail; /* what the view will ask of the labels */
	uint64_t time_bucket_ns;
};

/** Events of one name in different recordings are one. With --wall there is one event, whose period is ns. */
struct profile_event {
	char *name; /* escaped */
	struct perf_event_attr attr;
	uint32_t leader;
	uint64_t samples, period; /* of the rows */
};

typedef uint32_t stack_id; /* dense; 0 is the empty stack */

struct stack {
	const location_id *frames; /* leaf first, without inline frames */
	uint32_t depth;
	enum cut_cause cut;
};

struct row {
	uint32_t key; /* dense: rows with the same event and column values share it */
	location_id ip;
	stack_id stack;
	uint32_t event;
	uint64_t samples, period;
};

struct profile {
	struct inputs *inputs;
	struct locations *locations;
	GArray *events; /* struct profile_event, in the recording's order; some may have no samples */
	GArray *rows;	/* struct row, in the order of first appearance */
	struct losses losses;
	uint64_t first_time, last_time;
	struct profile_tables *tables;
};

/** Read all of @inputs, which must outlive the profile. */
struct profile *profile_load(struct inputs *inputs, const struct profile_opts *opts, GError **error);
void profile_destroy(struct profile *profile);
DEFINE_OWNED(profile)

/* The steps of profile_load(), for a view that shows a stream while it lasts. Open it on profile->locations. */
struct profile *profile_create(struct inputs *inputs, const struct profile_opts *opts);
void profile_add(struct profile *profile, struct stream *stream, const struct stream_item *item);

/** @column must be one that was asked for. */
uint64_t profile_value(const struct profile *profile, const struct row *row, enum column column);
const char *profile_text(const struct profile *profile, const struct row *row, enum column column);

size_t profile_stack_count(const struct profile *profile);
struct stack profile_stack(const struct profile *profile, stack_id id);

/** The row's stack, or its ip alone if it has none. */
struct stack profile_row_stack(const struct profile *profile, const struct row *row);
