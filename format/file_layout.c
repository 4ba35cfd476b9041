#include "format/file_layout.h"

#include "format/error.h"
#include "format/features.h"

#include <inttypes.h>

#define HEADER_SIZE_WITHOUT_FEATURES 72
#define BITMAP_WORDS (FEATURE_COUNT / 64)

bool file_layout_identify(struct span start, struct header *header, bool *is_pipe, GError **error)
{
	struct cursor cursor = cursor_over(start.bytes, start.size, false);
	uint64_t magic = cursor_u64(&cursor), size = cursor_u64(&cursor);
	bool first_version = start.size >= sizeof(magic) && memcmp(start.bytes, "PERFFILE", sizeof(magic)) == 0;

	if (!start.size)
		return fail(error, "offset 0: the file is empty");
	if (!first_version && magic != FILE_MAGIC && magic != __builtin_bswap64(FILE_MAGIC))
		return fail(error, "offset 0: not a recording: it does not start with PERFILE2");
	if (cursor.overrun)
		return fail(error, "offset 0x%zx: the file ends inside its header", start.size);
	/* The first version's magic reads the same in both byte orders, but its small header size does not. */
	header->swapped = first_version ? size > UINT32_MAX : magic != FILE_MAGIC;
	if (header->swapped)
		size = __builtin_bswap64(size);
	*is_pipe = size == PIPE_HEADER_SIZE;
	if (!*is_pipe && size != HEADER_SIZE_WITHOUT_FEATURES && (size < FILE_HEADER_SIZE || size > RECORD_MAX_SIZE))
		return fail(error, "offset 0x8: %" PRIu64 " is not the size of a header", size);
	return true;
}

static struct file_section read_section(struct cursor *cursor)
{
	uint64_t offset = cursor_u64(cursor);

	return (struct file_section){ offset, cursor_u64(cursor) };
}

static struct cursor open_section(struct cursor file, struct file_section section)
{
	cursor_take(&file, section.size ? section.offset : 0);
	return cursor_split(&file, section.size);
}

struct event *file_layout_read_event(struct cursor *cursor, struct header *header)
{
	struct cursor ahead = *cursor;
	struct event read;

	cursor_u32(&ahead);

	uint32_t size = cursor_u32(&ahead) ?: PERF_ATTR_SIZE_VER0;

	event_read_attr(&read, cursor, size);
	if (cursor->overrun || size < PERF_ATTR_SIZE_VER0 || header->events->len == EVENTS_MAX)
		return NULL;
	return header_add_event(header, read.attr_bytes, ATTR_MAX_SIZE, NULL);
}

static bool read_events(struct cursor file, struct file_section attrs, uint64_t entry_size, struct header *header,
			GError **error)
{
	struct cursor table = open_section(file, attrs);
	size_t id_bytes_left = cursor_left(&file); /* or sections that overlap could ask for any amount of memory */

	if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE)
		return fail(error, "offset 0x10: %" PRIu64 " bytes is too short for an event", entry_size);
	if (table.overrun)
		return fail(error, "offset 0x18: the events at 0x%" PRIx64 " run past the end of the file",
			    attrs.offset);
	if (attrs.size < entry_size)
		return fail(error, "offset 0x20: the recording has no events");
	if (attrs.size / entry_size > EVENTS_MAX)
		return fail(error, "offset 0x20: the recording has more than %d events", EVENTS_MAX);
	for (uint64_t at = attrs.offset; cursor_left(&table) >= entry_size; at += entry_size) {
		struct cursor attr = cursor_split(&table, entry_size - SECTION_SIZE);
		struct file_section id_section = read_section(&table);
		struct cursor ids = open_section(file, id_section);
		struct event read;

		if (ids.overrun || id_section.size > id_bytes_left)
			return fail(error, "offset 0x%" PRIx64 ": the event's ids run past the end of the file", at);
		id_bytes_left -= id_section.size;
		/* Not the attr's own size, which some recorders leave at that of another kernel. */
		event_read_attr(&read, &attr, cursor_left(&attr));

		struct event *event = header_add_event(header, read.attr_bytes, ATTR_MAX_SIZE, NULL);

		while (cursor_left(&ids) >= sizeof(uint64_t))
			header_add_id(header, event, cursor_u64(&ids));
	}
	return true;
}

/* The bitmap is made of the writer's longs. The host name's bit, which is always set, tells how long those are. */
static void read_bitmap(struct cursor *cursor, uint64_t bitmap[static BITMAP_WORDS])
{
	for (size_t i = 0; i < BITMAP_WORDS; i++)
		bitmap[i] = cursor_u64(cursor);
	if (bitmap[0] >> FEATURE_HOSTNAME & 1 || !(bitmap[0] >> 32 >> FEATURE_HOSTNAME & 1))
		return;
	for (size_t i = 0; i < BITMAP_WORDS; i++)
		bitmap[i] = bitmap[i] << 32 | bitmap[i] >> 32;
}

static void read_features(GBytes *bytes, const uint64_t bitmap[static BITMAP_WORDS], struct header *header,
			  struct file_layout *layout)
{
	struct cursor file = cursor_over_bytes(bytes, header->swapped), table = file;

	cursor_take(&table, layout->data.offset);
	cursor_take(&table, layout->data.size);
	if (table.overrun)
		return; /* the records are cut too, which is the thing to report */
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!(bitmap[feature / 64] >> feature % 64 & 1))
			continue;

		size_t at = table.at - file.at;
		struct file_section section = read_section(&table);
		struct cursor payload = open_section(file, section);

		if (!table.overrun && !payload.overrun)
			header_set_feature(
				header, feature,
				g_bytes_new_from_bytes(bytes, section.size ? section.offset : 0, section.size));
		else if (!layout->damage)
			fail(&layout->damage, "offset 0x%zx: feature %u runs past the end of the file", at, feature);
	}
	header_apply_event_features(header);
}

bool file_layout_read(GBytes *bytes, struct header *header, struct file_layout *layout, GError **error)
{
	struct cursor file = cursor_over_bytes(bytes, header->swapped), head = file;
	uint64_t bitmap[BITMAP_WORDS] = { 0 };

	cursor_u64(&head);

	uint64_t header_size = cursor_u64(&head), entry_size = cursor_u64(&head);
	struct file_section attrs = read_section(&head);

	*layout = (struct file_layout){ .data = read_section(&head) };
	read_section(&head); /* event types, long obsolete */
	if (header_size >= FILE_HEADER_SIZE)
		read_bitmap(&head, bitmap);
	if (head.overrun)
		return fail(error, "offset 0x%zx: the file ends inside its header", cursor_left(&file));
	if (layout->data.offset < HEADER_SIZE_WITHOUT_FEATURES)
		return fail(error, "offset 0x28: the records cannot start at 0x%" PRIx64, layout->data.offset);
	if (!read_events(file, attrs, entry_size, header, error))
		return false;
	/* A killed perf leaves bits set for a table that it never wrote. */
	if (layout->data.size)
		read_features(bytes, bitmap, header, layout);
	return true;
}
