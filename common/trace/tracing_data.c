#include "common/trace/tracing_data.h"

#include <stdlib.h>

static const char magic[] = "\x17\x08\x44tracing";

static void add_format(struct tracing_data *data, const char *system, struct span text)
{
	static const char label[] = "\nID: ";
	const uint8_t *line = memmem(text.bytes, text.size, label, strlen(label));
	struct format_text format = { .system = system, .text = text };

	if (!line)
		return;
	for (line += strlen(label); line < text.bytes + text.size && g_ascii_isdigit(*line); line++)
		format.id = format.id * 10 + (*line - '0');
	g_array_append_val(data->formats, format);
}

static void read_formats(struct tracing_data *data, struct cursor *cursor, const char *system)
{
	for (size_t left = cursor_bound(cursor, cursor_u32(cursor), sizeof(uint64_t)); left; left--) {
		struct span text = cursor_span(cursor, cursor_u64(cursor));

		if (cursor->overrun)
			return;
		add_format(data, system, text);
	}
}

static void skip_named_text(struct cursor *cursor)
{
	cursor_string(cursor);
	cursor_take(cursor, cursor_u64(cursor));
}

static int compare_ids(const void *a, const void *b)
{
	const struct format_text *left = a, *right = b;

	return (left->id > right->id) - (left->id < right->id);
}

void tracing_data_init(struct tracing_data *data, GBytes *feature)
{
	struct cursor cursor = cursor_over_bytes(feature, false);
	const uint8_t *start = cursor_take(&cursor, strlen(magic));

	*data = (struct tracing_data){ .formats = g_array_new(FALSE, FALSE, sizeof(struct format_text)) };
	if (!start || memcmp(start, magic, strlen(magic)) != 0)
		return;
	cursor_string(&cursor); /* the version */
	data->big_endian = cursor_u8(&cursor);
	data->long_size = cursor_u8(&cursor) == 4 ? 4 : 8;
	cursor.swapped = data->big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);
	cursor_u32(&cursor); /* the page size */
	skip_named_text(&cursor);
	skip_named_text(&cursor);
	read_formats(data, &cursor, "ftrace");
	for (size_t left = cursor_bound(&cursor, cursor_u32(&cursor), sizeof(uint32_t)); left; left--)
		read_formats(data, &cursor, cursor_string(&cursor));
	cursor_take(&cursor, cursor_u32(&cursor)); /* kallsyms */
	data->printk_formats = cursor_span(&cursor, cursor_u32(&cursor));
	g_array_sort(data->formats, compare_ids);
}

void tracing_data_deinit(struct tracing_data *data)
{
	g_clear_pointer(&data->formats, g_array_unref);
}

const struct format_text *tracing_data_find(const struct tracing_data *data, uint64_t id)
{
	struct format_text wanted = { .id = id };

	if (!data->formats->len)
		return NULL;
	return bsearch(&wanted, data->formats->data, data->formats->len, sizeof(wanted), compare_ids);
}
