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
	COLUMN_CGROUP,	    /* a string */
	COLUMN_HOST,	    /* a string */
	COLUMN_FILE,	    /* a string */
	COLUMN_TIME,	    /* the start of a bucket of `time_bucket_ns` */
	COLUMN_WAITING,	    /* 1 for time off the CPU, with --wall */
	COLUMN_BRANCH_FROM, /* a location_id; with `branches` */
	COLUMN_BRANCH_TO,
	COLUMN_BRANCH_FLAGS, /* see enum branch_flags */
	COLUMN_DATA,	     /* the location_id of the data address */
	COLUMN_DATA_SOURCE,
	COLUMN_WEIGHT,
	COLUMN_PAYLOAD,	    /* a string: a tracepoint's text */
	COLUMN_FIRST_FIELD, /* strings: the tracepoint fields in `fields` */
	COLUMN_COUNT = COLUMN_FIRST_FIELD + 16
};

enum branch_flags {
	BRANCH_MISPREDICTED = 1,
	BRANCH_PREDICTED = 2,
	BRANCH_IN_TRANSACTION = 4,
	BRANCH_ABORTED = 8,
	BRANCH_CYCLES_SHIFT = 16
};

#define COLUMN_BIT(column) (UINT64_C(1) << (column))
#define LOCATION_COLUMNS (COLUMN_BIT(COLUMN_BRANCH_FROM) | COLUMN_BIT(COLUMN_BRANCH_TO) | COLUMN_BIT(COLUMN_DATA))

#define GROWING_BUCKETS 128
#define SHORTEST_BUCKET_NS (1 << 20)

/** The log2 of the width that growing buckets have after @elapsed_ns. Each earlier one falls into one of that width. */
static inline unsigned growing_bucket_shift(uint64_t elapsed_ns)
{
	return g_bit_storage(MAX(elapsed_ns / GROWING_BUCKETS, SHORTEST_BUCKET_NS)) - 1;
}

struct profile_opts {
	uint64_t columns; /* COLUMN_BIT()s */
	bool stacks;
	bool nameless;		   /* the view shows no function, so no label gets one and no symbols are loaded */
	bool nameless_kernel;	   /* likewise for the kernel and its modules alone, whose list is slow to read */
	enum symbol_detail detail; /* what the view will ask of the labels */
	uint64_t time_bucket_ns;   /* 0 for buckets that widen with the time since the first sample, by powers of two */
	bool one_unknown;	   /* all addresses outside every mapping are one location */
	bool raw_payloads;	   /* tracepoints show their stored values, not what their formats make of them */
	bool timeline;		   /* keep each sample's time, in `timeline` */
	bool branches;		   /* a row, of period 1, for each branch of a sample, at its source */
	bool by_weight;		   /* a period is the sample's weight, as for memory accesses */
	const char *fields[COLUMN_COUNT - COLUMN_FIRST_FIELD]; /* "prev_pid" or "sched_switch.prev_pid" */
};

/** Events of one name in different recordings are one. With --wall there is one event, whose period is ns. */
struct profile_event {
	char *name; /* escaped */
	struct perf_event_attr attr;
	uint32_t leader;
	uint64_t samples, period; /* of the rows */
	uint64_t taken;		  /* the samples behind the rows, of which a branch has several */
	struct weight hidden;	  /* see stream_hidden() */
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

struct moment {
	uint64_t time, period;
	uint32_t row;
};

struct profile {
	struct inputs *inputs;
	struct locations *locations;
	GArray *events; /* struct profile_event, in the recording's order; some may have no samples */
	GArray *rows;	/* struct row, in the order of first appearance */
	struct losses losses;
	uint64_t first_time, last_time;
	uint64_t epoch_ns; /* add it to a time for ns since 1970; 0 if the first recording does not say */
	GArray *timeline;  /* struct moment, if it was asked for */
	struct profile_opts opts;
	struct profile_tables *tables;
};

/** Read all of @inputs, which must outlive the profile. */
struct profile *profile_load(struct inputs *inputs, const struct profile_opts *opts, GError **error);
void profile_destroy(struct profile *profile);
DEFINE_OWNED(profile)

/* The steps of profile_load(), for a view that shows a stream while it lasts. */
struct profile *profile_create(struct inputs *inputs, const struct profile_opts *opts);
void profile_add(struct profile *profile, struct stream *stream, const struct stream_item *item);

/** Like profile_add(), and faster, but the sample may not show until profile_end_stream(). */
void profile_queue(struct profile *profile, struct stream *stream, const struct stream_item *item);

/** Take in what is known only once @stream has ended. */
void profile_end_stream(struct profile *profile, struct stream *stream);

/** Add the rows of @other, which has the same options. */
void profile_merge(struct profile *profile, const struct profile *other);

/** Give up the means to add anything, which take as much memory as the rows. */
void profile_seal(struct profile *profile);

size_t profile_key_count(const struct profile *profile);

/** @column must be one that was asked for. */
uint64_t profile_value(const struct profile *profile, const struct row *row, enum column column);
const char *profile_text(const struct profile *profile, const struct row *row, enum column column);

size_t profile_stack_count(const struct profile *profile);
struct stack profile_stack(const struct profile *profile, stack_id id);

/** The row's stack, or its ip alone if it has none. */
struct stack profile_row_stack(const struct profile *profile, const struct row *row);
