/* All of a recording but its records: the events and the feature sections. The reader fills one; the writer takes one.
 */
#pragma once

#include "format/event.h"
#include "format/id_map.h"
#include "format/scope.h"

struct header {
	GPtrArray *events; /* struct event; a pipe adds to it as it is read, and the pointers stay valid */
	GBytes *features[FEATURE_COUNT]; /* payloads as stored, or NULL; format/features.h reads and makes them */
	bool swapped;			 /* of the payloads */
	struct id_map event_by_id;
};

struct header *header_create(void);
void header_destroy(struct header *header);
DEFINE_OWNED(header)

/**
 * Add a copy of the attr of @attr_size bytes, in the host's byte order, as a group of its own. @name may be NULL.
 * The header keeps the event.
 */
struct event *header_add_event(struct header *header, const void *attr, size_t attr_size, const char *name);
void header_add_id(struct header *header, struct event *event, uint64_t id);

/** Takes @payload, and drops an earlier one. */
void header_set_feature(struct header *header, enum feature feature, GBytes *payload);

static inline struct event *header_event(const struct header *header, size_t index)
{
	return g_ptr_array_index(header->events, index);
}

/** The first event for id 0 and in a recording of one event; NULL for an id that no event has. */
static inline const struct event *header_event_by_id(const struct header *header, uint64_t id)
{
	if (header->events->len == 1 || (header->events->len && !id))
		return header_event(header, 0);
	return id_map_get(&header->event_by_id, id);
}

/** An empty cursor if the feature is absent. */
static inline struct cursor header_feature(const struct header *header, enum feature feature)
{
	return cursor_over_bytes(header->features[feature], header->swapped);
}
