#include "report/model/time_ranges.h"

#include "format/nanoseconds.h"

#define NUMBER "(\\d+(?:\\.\\d+)?)"

bool time_ranges_are_relative(const char *text)
{
	return strchr(text, '%') != NULL;
}

static GStrv match(const char *pattern, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) found = NULL;

	return g_regex_match(regex, text, 0, &found) ? g_match_info_fetch_all(found) : NULL;
}

/* Not through a double, which cannot hold the nanoseconds of a long uptime. */
static uint64_t seconds_to_ns(const char *text, uint64_t if_empty)
{
	char *fraction;
	uint64_t ns = g_ascii_strtoull(text, &fraction, 10) * NS_PER_SECOND;

	fraction += *fraction == '.';
	for (uint64_t unit = NS_PER_SECOND / 10; *fraction; unit /= 10)
		ns += (*fraction++ - '0') * unit;
	return *text ? ns : if_empty;
}

static bool parse_seconds(const char *text, struct time_range *range)
{
	g_auto(GStrv) parts = match("^((?:\\d{1,10}(?:\\.\\d{0,9})?)?),?((?<=,)\\d{1,10}(?:\\.\\d{0,9})?|)$", text);

	if (parts)
		*range = (struct time_range){ seconds_to_ns(parts[1], 0), seconds_to_ns(parts[2], UINT64_MAX) };
	return parts && range->first <= range->last;
}

static bool parse_percent(const char *text, struct time_range span, struct time_range *range)
{
	g_auto(GStrv) slice = match("^" NUMBER "%(?:/(\\d+))?$", text);
	g_auto(GStrv) between = match("^" NUMBER "%-" NUMBER "%$", text);
	double from = 0, to = 0;

	if (slice) {
		double width = g_ascii_strtod(slice[1], NULL);

		to = width * (slice[2] ? g_ascii_strtod(slice[2], NULL) : 1);
		from = to - width;
	} else if (between) {
		from = g_ascii_strtod(between[1], NULL);
		to = g_ascii_strtod(between[2], NULL);
	}
	if (from < 0 || from >= to || to > 100)
		return false;

	double length = span.last - span.first;

	/* Each sample is in exactly one of adjacent slices. */
	range->first = span.first + (uint64_t)(length * from / 100);
	range->last = to == 100 ? span.last : span.first + (uint64_t)(length * to / 100) - 1;
	return true;
}

GArray *time_ranges_parse(const char *text, struct time_range span, GError **error)
{
	bool relative = time_ranges_are_relative(text);
	g_auto(GStrv) items = g_strsplit_set(text, relative ? ", " : " ", -1);
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct time_range));
	bool valid = true;

	for (char **item = items; *item && valid; item++) {
		struct time_range range = { 0 };

		if (!**item)
			continue;
		valid = relative ? parse_percent(*item, span, &range) : parse_seconds(*item, &range);
		g_array_append_val(ranges, range);
	}
	if (valid && ranges->len)
		return g_steal_pointer(&ranges);
	fail(error, "'%s' is not a range such as 12.5,13 (in seconds), 10%%/2 or 0%%-10%%", text);
	return NULL;
}

struct time_range time_span_of(struct reader *reader)
{
	struct cursor stated = header_feature(reader_header(reader), FEATURE_SAMPLE_TIME);
	struct time_range span = { .first = cursor_u64(&stated) };

	span.last = cursor_u64(&stated);
	if (span.last && span.first <= span.last)
		return span;
	span = (struct time_range){ 0 };
	for (const struct record *record; (record = reader_next(reader));) {
		if (record->type == PERF_RECORD_SAMPLE) {
			span.first = MIN(span.first ?: record->time, record->time);
			span.last = MAX(span.last, record->time);
		}
	}
	return span;
}
