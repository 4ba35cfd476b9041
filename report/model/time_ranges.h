/* --time: "START,STOP" in seconds, either of which may be empty, or parts of the recording: "10%/2", "0%-10%". */
#pragma once

#include "format/error.h"
#include "format/reader.h"

struct time_range {
	uint64_t first, last;
};

/** Whether @text is in percent, and so needs the span of the recording. */
bool time_ranges_are_relative(const char *text);

/** An array of struct time_range. Percentages are of @span. */
GArray *time_ranges_parse(const char *text, struct time_range span, GError **error);

/** The times of the first and the last sample. It reads the records if the header does not say. */
struct time_range time_span_of(struct reader *reader);

static inline bool time_ranges_hold(const GArray *ranges, uint64_t time)
{
	for (size_t i = 0; i < ranges->len; i++) {
		const struct time_range *range = &g_array_index(ranges, struct time_range, i);

		if (time >= range->first && time <= range->last)
			return true;
	}
	return false;
}
