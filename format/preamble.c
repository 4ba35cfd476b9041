#include "format/preamble.h"

#include "format/features.h"
#include "format/file_layout.h"
#include "format/put.h"

#define EVENT_UPDATE_NAME 2
#define PART_SIZE (NOTE_MAX_SIZE - 2 * sizeof(uint32_t))

void preamble_deinit(struct preamble *preamble)
{
	for (size_t i = 0; i < FEATURE_COUNT; i++)
		g_clear_pointer(&preamble->parts[i], g_byte_array_unref);
	g_clear_pointer(&preamble->split, g_byte_array_unref);
}

bool preamble_has_type(uint32_t type)
{
	return (type >= RECORD_HEADER_ATTR && type <= RECORD_HEADER_BUILD_ID) || type == RECORD_HEADER_FEATURE ||
	       type == RECORD_EVENT_UPDATE ||
	       (type >= RECORD_SIMPLEPERF_KALLSYMS && type <= RECORD_SIMPLEPERF_TRACING_DATA);
}

static bool apply_attr(struct header *header, struct cursor body)
{
	struct event *event = file_layout_read_event(&body, header);

	while (event && cursor_left(&body) >= sizeof(uint64_t))
		header_add_id(header, event, cursor_u64(&body));
	return event != NULL;
}

/* The first of each stands, because others borrow from it, and a pipe that was searched ahead yields it twice. */
static void keep_feature(struct header *header, uint64_t feature, const void *bytes, size_t size)
{
	if (feature >= FEATURE_COUNT || header->features[feature])
		return;
	header_set_feature(header, feature, g_bytes_new(bytes, size));
	if (feature == FEATURE_EVENT_DESC || feature == FEATURE_GROUP_DESC)
		header_apply_event_features(header);
}

static void add_part(struct preamble *preamble, enum feature feature, struct span bytes)
{
	if (!preamble->parts[feature])
		preamble->parts[feature] = g_byte_array_new();
	put_bytes(preamble->parts[feature], bytes.bytes, bytes.size);
}

static void settle_parts(struct preamble *preamble, enum feature feature)
{
	g_autoptr(GByteArray) whole = g_steal_pointer(&preamble->parts[feature]);

	if (whole)
		keep_feature(preamble->header, feature, whole->data, whole->len);
}

void preamble_settle(struct preamble *preamble)
{
	settle_parts(preamble, FEATURE_BUILD_ID);
}

static bool apply_note(struct preamble *preamble, struct note_record *note)
{
	preamble->features_follow |= note->kind == NOTE_FEATURES_FOLLOW;
	if (note->kind != NOTE_FEATURE_PART)
		return true;

	uint32_t feature = cursor_u32(&note->payload), is_last = cursor_u32(&note->payload);

	if (note->payload.overrun || feature >= FEATURE_COUNT)
		return false;
	add_part(preamble, feature, cursor_span(&note->payload, cursor_left(&note->payload)));
	if (is_last)
		settle_parts(preamble, feature);
	return true;
}

static void apply_event_update(struct header *header, struct cursor body)
{
	uint64_t kind = cursor_u64(&body);
	const struct event *updated = header_event_by_id(header, cursor_u64(&body));
	const char *name = cursor_string(&body);

	/* A file's own description of its events is complete, and its names are in use before any record is read. */
	if (kind == EVENT_UPDATE_NAME && updated && *name && !header->features[FEATURE_EVENT_DESC]) {
		struct event *event = header_event(header, updated->index);

		g_free(event->name);
		event->name = g_strdup(name);
	}
}

/* The payload follows the record in perf's pipes, and lies inside it, behind its size, in simpleperf's files. */
static void keep_payload(struct header *header, enum feature feature, const struct record *record, size_t extent)
{
	struct cursor body = record_body(record);
	struct span inside = cursor_span(&body, cursor_u32(&body));

	if (extent > record->size)
		keep_feature(header, feature, record->bytes + record->size, extent - record->size);
	else if (inside.size)
		keep_feature(header, feature, inside.bytes, inside.size);
}

static void apply_event_ids(struct header *header, struct cursor body)
{
	for (size_t left = cursor_bound(&body, cursor_u64(&body), 2 * sizeof(uint64_t)); left; left--) {
		uint64_t index = cursor_u64(&body), id = cursor_u64(&body);

		if (index < header->events->len)
			header_add_id(header, header_event(header, index), id);
	}
}

static bool apply_whole(struct preamble *preamble, const struct record *record, size_t extent)
{
	struct cursor body = record_body(record);
	struct note_record note;
	uint64_t feature;

	switch (record->type) {
	case RECORD_HEADER_ATTR:
		return apply_attr(preamble->header, body);
	case RECORD_EVENT_UPDATE:
		if (note_decode(record, &note))
			return apply_note(preamble, &note);
		apply_event_update(preamble->header, body);
		return true;
	case RECORD_HEADER_TRACING_DATA:
	case RECORD_SIMPLEPERF_TRACING_DATA:
		keep_payload(preamble->header, FEATURE_TRACING_DATA, record, extent);
		return true;
	case RECORD_SIMPLEPERF_KALLSYMS:
		keep_payload(preamble->header, FEATURE_CARRIED_KALLSYMS, record, extent);
		return true;
	case RECORD_HEADER_BUILD_ID:
		add_part(preamble, FEATURE_BUILD_ID, (struct span){ record->bytes, record->size });
		return true;
	case RECORD_HEADER_FEATURE:
		feature = cursor_u64(&body);
		/* An empty one ends the series, under a number that a newer perf gave a meaning. */
		if (cursor_left(&body))
			keep_feature(preamble->header, feature, body.at, cursor_left(&body));
		return !body.overrun;
	case RECORD_SIMPLEPERF_EVENT_ID:
		apply_event_ids(preamble->header, body);
		return true;
	default:
		return true;
	}
}

bool preamble_apply(struct preamble *preamble, const struct record *record, size_t extent)
{
	struct cursor body = record_body(record);
	struct record joined;

	if (record->type != RECORD_SIMPLEPERF_SPLIT && record->type != RECORD_SIMPLEPERF_SPLIT_END)
		return apply_whole(preamble, record, extent);
	if (!preamble->split)
		preamble->split = g_byte_array_new();
	put_bytes(preamble->split, body.at, cursor_left(&body));
	if (record->type == RECORD_SIMPLEPERF_SPLIT)
		return true;

	g_autoptr(GByteArray) bytes = g_steal_pointer(&preamble->split);

	return !record_view(preamble->header, bytes->data, bytes->len, &joined) ||
	       apply_whole(preamble, &joined, joined.size);
}

static void put_tracing_data(GByteArray *out, struct cursor payload)
{
	size_t start = record_begin(out, RECORD_HEADER_TRACING_DATA, 0), size = cursor_left(&payload);

	put_u32(out, round_up(size, 8));
	record_end(out, start, NULL);
	put_bytes(out, payload.at, size);
	put_zeros(out, round_up(size, 8) - size);
}

static void put_build_ids(GByteArray *out, struct cursor payload)
{
	const uint32_t type = RECORD_HEADER_BUILD_ID;

	for (struct build_id_entry entry; feature_read_build_id(&payload, &entry);) {
		size_t start = out->len;

		feature_put_build_id(out, &entry);
		memcpy(out->data + start, &type, sizeof(type));
		record_end(out, start, NULL);
	}
}

static void put_parts(GByteArray *out, const struct header *header, enum feature feature, struct cursor payload)
{
	do {
		struct span part = cursor_span(&payload, MIN(cursor_left(&payload), PART_SIZE));
		size_t start = note_begin(out, header, NOTE_FEATURE_PART, 2 * sizeof(uint32_t) + part.size);

		put_u32(out, feature);
		put_u32(out, !cursor_left(&payload));
		put_bytes(out, part.bytes, part.size);
		record_end(out, start, NULL);
	} while (cursor_left(&payload));
}

/* perf 6.1 aborts on a number that it does not know, and no perf expects these few in a pipe. */
static bool perf_takes_in_pipe(enum feature feature)
{
	return feature <= FEATURE_PMU_CAPS && feature != FEATURE_BRANCH_STACK && feature != FEATURE_AUXTRACE &&
	       feature != FEATURE_STAT && feature != FEATURE_CACHE && feature != FEATURE_DIR_FORMAT &&
	       feature != FEATURE_HYBRID_TOPOLOGY;
}

void preamble_put_feature(GByteArray *out, const struct header *header, enum feature feature, GBytes *bytes)
{
	struct cursor payload = cursor_over_bytes(bytes, false);

	if (feature == FEATURE_TRACING_DATA) {
		put_tracing_data(out, payload);
	} else if (feature == FEATURE_BUILD_ID) {
		put_build_ids(out, payload);
	} else if (!perf_takes_in_pipe(feature) || cursor_left(&payload) > NOTE_MAX_SIZE) {
		put_parts(out, header, feature, payload);
	} else {
		size_t start = record_begin(out, RECORD_HEADER_FEATURE, 0);

		put_u64(out, feature);
		put_bytes(out, payload.at, cursor_left(&payload));
		record_end(out, start, NULL);
	}
}

bool preamble_put_events(GByteArray *out, const struct header *header)
{
	/* perf before 6.6 looks for the ids behind an attr of its own size, which for 6.1 is this one. */
	uint32_t attr_size = MAX(header_attr_size(header), PERF_ATTR_SIZE_VER7);

	for (size_t i = 0; i < header->events->len; i++) {
		const struct event *event = header_event(header, i);
		size_t start = record_begin(out, RECORD_HEADER_ATTR, 0);

		if (event->ids->len * sizeof(uint64_t) > NOTE_MAX_SIZE)
			return false;
		feature_put_attr(out, event, attr_size);
		put_bytes(out, event->ids->data, event->ids->len * sizeof(uint64_t));
		record_end(out, start, NULL);
	}
	return true;
}
