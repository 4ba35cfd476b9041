/* record_view(), inline for the loops that run it on every record. */
#pragma once

#include "format/record.h"

/* The u64 that lies @at bytes into @record; 0 if it has none there. */
static inline uint64_t record_field(const struct record *record, size_t at, bool swapped)
{
	return at + sizeof(uint64_t) <= record->size ? words_at((struct words){ record->bytes + at, 1, swapped }, 0)
						     : 0;
}

static inline uint64_t record_sample_field(const struct record *record, uint8_t at, bool swapped)
{
	return at == LAYOUT_ABSENT ? 0 : record_field(record, RECORD_HEADER_SIZE + at, swapped);
}

static inline uint64_t record_trailer_field(const struct record *record, const struct event *event, uint8_t at)
{
	size_t trailer_size = event->layout.trailer_size;

	if (at == LAYOUT_ABSENT || record->size < RECORD_HEADER_SIZE + trailer_size)
		return 0;
	return record_field(record, record->size - trailer_size + at, record->swapped);
}

static inline __attribute__((always_inline)) bool record_view_inline(const struct header *header, const uint8_t *bytes,
								     size_t available, bool swapped,
								     struct record *record)
{
	if (G_UNLIKELY(available < RECORD_HEADER_SIZE))
		return false;

	struct cursor head = cursor_over(bytes, RECORD_HEADER_SIZE, swapped);

	record->bytes = bytes;
	record->swapped = swapped;
	record->type = cursor_u32(&head);
	record->misc = cursor_u16(&head);
	record->size = cursor_u16(&head);
	record->event = NULL;
	record->time = 0;
	if (G_UNLIKELY(record->size < RECORD_HEADER_SIZE || record->size > available))
		return false;
	if (G_UNLIKELY(record->type >= RECORD_FIRST_TOOL_TYPE || !header->events->len))
		return record->type >= RECORD_FIRST_TOOL_TYPE;

	/* All events keep their id at one place, so the first one tells where. */
	const struct event *event = header_event(header, 0);
	bool several = header->events->len > 1;

	if (G_LIKELY(record->type == PERF_RECORD_SAMPLE)) {
		if (several)
			event = header_event_by_id(header,
						   record_sample_field(record, event->layout.sample_id_at, swapped));
		if (!event)
			return false;
		record->time = record_sample_field(record, event->layout.sample_time_at, swapped);
	} else {
		if (several)
			event = header_event_by_id(header,
						   record_trailer_field(record, event, event->layout.trailer_id_at))
					?: event;
		record->time = record_trailer_field(record, event, event->layout.trailer_time_at);
	}
	record->event = event;
	if (G_UNLIKELY(record->time == UINT64_MAX))
		record->time = 0;
	return true;
}

/** It leaves the offset and the owner of @record as they are. */
static inline __attribute__((always_inline)) bool record_view_quickly(const struct header *header, const uint8_t *bytes,
								      size_t available, struct record *record)
{
	struct record swapped;

	if (G_LIKELY(!header->swapped))
		return record_view_inline(header, bytes, available, false, record);
	/* Through a copy, so that the caller's may stay in registers. */
	swapped = *record;

	bool viewed = record_view(header, bytes, available, &swapped);

	swapped.offset = record->offset;
	swapped.owner = record->owner;
	*record = swapped;
	return viewed;
}
