/* record_view(), inline for the loops that run it on every record. */
#pragma once

#include "format/record.h"

/* The u64 that lies @at bytes into a record of which @bytes is a cursor; 0 if it has none there. */
static inline uint64_t record_field(struct cursor bytes, size_t at)
{
	cursor_take(&bytes, at);
	return cursor_u64(&bytes);
}

static inline uint64_t record_sample_field(struct cursor bytes, uint8_t at)
{
	return at == LAYOUT_ABSENT ? 0 : record_field(bytes, RECORD_HEADER_SIZE + at);
}

static inline uint64_t record_trailer_field(struct cursor bytes, const struct event *event, uint8_t at)
{
	size_t size = cursor_left(&bytes), trailer_size = event->layout.trailer_size;

	if (at == LAYOUT_ABSENT || size < RECORD_HEADER_SIZE + trailer_size)
		return 0;
	return record_field(bytes, size - trailer_size + at);
}

static inline __attribute__((always_inline)) bool record_view_inline(const struct header *header, const uint8_t *bytes,
								     size_t available, struct record *record)
{
	struct cursor head = cursor_over(bytes, available, header->swapped);

	record->bytes = bytes;
	record->swapped = header->swapped;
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
	struct cursor whole = cursor_over(bytes, record->size, header->swapped);
	bool several = header->events->len > 1;

	if (G_LIKELY(record->type == PERF_RECORD_SAMPLE)) {
		if (several)
			event = header_event_by_id(header, record_sample_field(whole, event->layout.sample_id_at));
		if (!event)
			return false;
		record->time = record_sample_field(whole, event->layout.sample_time_at);
	} else {
		if (several)
			event = header_event_by_id(header,
						   record_trailer_field(whole, event, event->layout.trailer_id_at))
					?: event;
		record->time = record_trailer_field(whole, event, event->layout.trailer_time_at);
	}
	record->event = event;
	if (record->time == UINT64_MAX)
		record->time = 0;
	return true;
}
