/* An event of a recording: what was counted, and so what its records hold. */
#pragma once

#include "format/abi.h"
#include "format/cursor.h"

#define ATTR_MAX_SIZE 144

struct event {
	union {
		struct perf_event_attr attr;
		uint8_t attr_bytes[ATTR_MAX_SIZE]; /* room for fields newer than the build's kernel headers */
	};
	char *name;
	GArray *ids;			/* uint64_t, one per descriptor */
	uint32_t index;			/* in its header */
	uint32_t leader;		/* index of its group's leader, which is its own outside a group */
	char *group_name;		/* on a leader, or NULL */
	struct record_layout {		/* derived from attr by header_add_event() */
		uint8_t sample_time_at; /* bytes from the start of a sample's body; LAYOUT_ABSENT if it has no time */
		uint8_t sample_id_at;
		uint8_t leading_words;	 /* the fields of a fixed size that a sample starts with */
		uint8_t trailer_size;	 /* of a record that is no sample */
		uint8_t trailer_time_at; /* bytes from the start of the trailer */
		uint8_t trailer_id_at;
	} layout;
};

#define LAYOUT_ABSENT UINT8_MAX
#define LEADING_FIELDS                                                                                                 \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |             \
	 PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

/** Read an attr of @size bytes into @event: a shorter one is zero-extended, and fields past ours are dropped. */
void event_read_attr(struct event *event, struct cursor *cursor, uint32_t size);

/** The shortest published attr size that holds every non-zero field; perf refuses one longer than its own. */
uint32_t event_attr_size(const struct event *event);

struct record_layout record_layout_of(const struct perf_event_attr *attr);

/** The name that perf gives an event that a recording leaves unnamed. */
char *event_default_name(const struct perf_event_attr *attr);

/** perf's name for a hardware or software event, or NULL. */
const char *event_generic_name(uint32_t type, uint64_t config);

/** perf's name for a PERF_TYPE_HW_CACHE event, or NULL. */
char *event_cache_name(uint64_t config);

static inline bool event_has(const struct event *event, uint64_t sample_bits)
{
	return (event->attr.sample_type & sample_bits) != 0;
}

/** An event that only carries side-band records. */
static inline bool event_is_dummy(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}
