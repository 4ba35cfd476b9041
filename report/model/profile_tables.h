/* The inside of a profile, for the files that add samples to one and merge two. */
#pragma once

#include "report/model/payload_text.h"
#include "report/model/row_table.h"

#define TEXT_COLUMNS (COLUMN_BIT(COLUMN_PAYLOAD) | (COLUMN_BIT(COLUMN_COUNT) - COLUMN_BIT(COLUMN_FIRST_FIELD)))
#define RECENT_KEYS 64

/* The event, then the value of each column that was asked for. */
struct key {
	uint64_t values[1 + COLUMN_COUNT];
};

struct profile_tables {
	struct sequence_table keys, texts;
	struct pair_table short_keys; /* the index of `keys`, if they have one column */
	struct row_table rows;
	enum column columns[COLUMN_COUNT];
	uint8_t place[COLUMN_COUNT]; /* of each column in a key */
	size_t column_count;
	struct recent_key {
		/* It holds for this thread, name and event, at these times. */
		uint64_t thread_serial;
		const char *comm;
		const struct event *event;
		uint64_t from, duration;
		uint32_t id_after; /* plus one */
		struct key key;
	} recent_keys[RECENT_KEYS]; /* by thread: its next sample mostly has the same */

	/* Of the stream that is being added. */
	struct stream *stream;
	GArray *event_ids; /* uint32_t, by the event's index in its recording */
	struct payload_text *payloads;
	const char *host, *file, *no_cgroup;
	uint64_t first_time;
};

static inline struct profile_event *event_at(const struct profile *profile, uint32_t id)
{
	return &g_array_index(profile->events, struct profile_event, id);
}

/** Returns its id. */
uint32_t profile_add_event(struct profile *profile, const char *escaped_name, const struct perf_event_attr *attr,
			   uint32_t leader);

uint32_t profile_intern_key(struct profile_tables *tables, const struct key *key);
struct key profile_key_at(const struct profile *profile, uint32_t id);
