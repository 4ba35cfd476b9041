/* Samples of one event that lie side by side, which is most of a recording. Stepping through them takes few tests. */
#pragma once

#include "format/record_view.h"

struct stretch {
	struct record *head; /* a sample, in our byte order */
	const uint8_t *end;
	uint64_t until;	  /* it ends before this time; 0 if there is no stretch */
	bool has_offsets; /* false within compressed data, where records share one */
};

/* Events are told by the id where the first event has it. A damaged one may claim another place. */
static inline bool starts_stretch(const struct header *header, const struct record *record)
{
	return record->type == PERF_RECORD_SAMPLE && !record->swapped &&
	       record->event->layout.sample_id_at == header_event(header, 0)->layout.sample_id_at &&
	       record->event->layout.sample_time_at != LAYOUT_ABSENT &&
	       record->size >= RECORD_HEADER_SIZE + record->event->layout.leading_words * sizeof(uint64_t);
}

static inline uint64_t leading_field(const uint8_t *sample, uint8_t at)
{
	return words_at((struct words){ sample + RECORD_HEADER_SIZE + at, 1 }, 0);
}

/** Move the head to the next sample. False, with nothing changed, where the stretch ends or time falls. */
static inline __attribute__((always_inline)) bool stretch_advance(const struct stretch *stretch)
{
	struct record *head = stretch->head;

	if (!stretch->until)
		return false;

	const struct record_layout *layout = &head->event->layout;
	const uint8_t *next = head->bytes + head->size;
	size_t left = stretch->end - next, least = RECORD_HEADER_SIZE + layout->leading_words * sizeof(uint64_t);
	struct perf_event_header header;

	if (G_UNLIKELY(left < least))
		return false;
	memcpy(&header, next, sizeof(header));

	uint64_t time = leading_field(next, layout->sample_time_at);

	if (header.type != PERF_RECORD_SAMPLE || header.size < least || header.size > left || time < head->time ||
	    time >= stretch->until ||
	    (layout->sample_id_at != LAYOUT_ABSENT &&
	     leading_field(next, layout->sample_id_at) != leading_field(head->bytes, layout->sample_id_at)))
		return false;
	head->offset += stretch->has_offsets ? head->size : 0;
	head->bytes = next;
	head->size = header.size;
	head->misc = header.misc;
	head->time = time;
	return true;
}
