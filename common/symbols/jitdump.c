#include "common/symbols/jit_formats.h"
#include "format/nanoseconds.h"

#define MAGIC 0x4a695444
#define FILE_HEADER_SIZE 40
#define RECORD_HEADER_SIZE 16
#define RECORD_SIZE_MAX (64 << 20)
#define FLAG_ARCH_TIMESTAMP 1
#define DAY_NS (86400 * NS_PER_SECOND)

enum record_kind {
	JIT_LOAD,
	JIT_MOVE,
	JIT_DEBUG_INFO,
	JIT_CLOSE,
	JIT_UNWIND_INFO,
	JIT_KIND_LIMIT = 32 /* leaves room for kinds to come, which are skipped */
};

void jitdump_parser_deinit(struct jitdump_parser *parser)
{
	g_clear_pointer(&parser->debug_info, g_bytes_unref);
}

static int compare_lines(const void *a, const void *b)
{
	const struct jit_line *left = a, *right = b;

	return (left->offset > right->offset) - (left->offset < right->offset);
}

/* V8 adds the size of the ELF header that perf inject once put before the code. */
static uint64_t line_bias(const struct jit_code *code)
{
	return g_str_has_prefix(code->name, "JS:") || g_str_has_prefix(code->name, "LazyCompile:") ||
			       g_str_has_prefix(code->name, "Function:")
		       ? 0x40
		       : 0;
}

static void read_lines(const struct jitdump_parser *parser, struct jit_codes *codes, struct jit_code *code)
{
	struct cursor cursor = cursor_over_bytes(parser->debug_info, parser->swapped);
	g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct jit_line));
	uint64_t base = code->start + line_bias(code);
	const char *file = NULL;

	if (cursor_u64(&cursor) != code->start)
		return;
	for (size_t left = cursor_bound(&cursor, cursor_u64(&cursor), 17); left; left--) {
		uint64_t offset = cursor_u64(&cursor) - base;
		struct jit_line line = { offset, cursor_u32(&cursor) };
		const char *name;

		cursor_u32(&cursor); /* the discriminator */
		name = cursor_string(&cursor);
		if (!g_str_equal(name, "\xff")) /* stands for the one before */
			file = g_string_chunk_insert_const(codes->strings, name);
		line.file = file;
		if (!cursor.overrun && offset < code->size)
			g_array_append_val(lines, line);
	}
	g_array_sort(lines, compare_lines);
	code->lines = jit_codes_keep(codes, lines->data, lines->len * sizeof(struct jit_line));
	code->line_count = lines->len;
}

static void read_load(struct jitdump_parser *parser, struct jit_codes *codes, struct cursor *body, uint64_t time)
{
	struct jit_code code = { .time = time, .eh_frame = parser->eh_frame };
	const uint8_t *start = body->at - RECORD_HEADER_SIZE;
	const char *name;
	uint64_t size;

	cursor_take(body, 16); /* pid, tid, and an address that is the same as the next */
	code.start = cursor_u64(body);
	size = cursor_u64(body);
	cursor_u64(body); /* the runtime's own number for it */
	name = cursor_string(body);
	if (!body->overrun && *name && size <= UINT32_MAX) {
		code.size = size;
		code.dump_offset = size <= cursor_left(body) ? parser->offset + (body->at - start) : 0;
		code.name = g_string_chunk_insert(codes->strings, name);
		if (parser->debug_info)
			read_lines(parser, codes, &code);
		jit_codes_add(codes, &code);
	}
	parser->eh_frame = (struct span){ 0 };
	jitdump_parser_deinit(parser);
}

static void read_move(struct jit_codes *codes, struct cursor *body, uint64_t time)
{
	const struct jit_code *old;
	struct jit_code moved;

	cursor_take(body, 16);
	old = jit_codes_find(codes, cursor_u64(body), time).code;
	if (!old)
		return;
	moved = *old;
	moved.start = cursor_u64(body);
	moved.time = time;
	if (!body->overrun)
		jit_codes_add(codes, &moved);
}

static void read_unwind_info(struct jitdump_parser *parser, struct jit_codes *codes, struct cursor *body)
{
	uint64_t size = cursor_u64(body), index_size = cursor_u64(body);
	struct span eh_frame;

	cursor_u64(body); /* how much of it is mapped */
	eh_frame = cursor_span(body, size - index_size);
	parser->eh_frame = (struct span){ jit_codes_keep(codes, eh_frame.bytes, eh_frame.size), eh_frame.size };
}

/* False if more bytes are needed. */
static bool read_record(struct jitdump_parser *parser, struct jit_codes *codes, struct cursor *cursor)
{
	struct cursor record = *cursor, body;
	uint32_t kind = cursor_u32(&record), size = cursor_u32(&record);
	uint64_t time = cursor_u64(&record);

	if (record.overrun)
		return false;
	/*
	 * A forked child that flushes its parent's buffer repeats the header or part of a record. Go on with the next
	 * thing that looks like a record.
	 */
	if (kind >= JIT_KIND_LIMIT || size < RECORD_HEADER_SIZE || size > RECORD_SIZE_MAX ||
	    (parser->last_time && time && MAX(time, parser->last_time) - MIN(time, parser->last_time) > 400 * DAY_NS))
		return cursor_take(cursor, kind == MAGIC ? FILE_HEADER_SIZE : 1) != NULL;
	body = cursor_split(&record, size - RECORD_HEADER_SIZE);
	if (record.overrun)
		return false;
	*cursor = record;
	if (kind == JIT_LOAD && !parser->foreign_clock)
		parser->last_time = time;
	if (parser->foreign_clock)
		time = 0;
	if (kind == JIT_LOAD) {
		read_load(parser, codes, &body, time);
	} else if (kind == JIT_MOVE) {
		read_move(codes, &body, time);
	} else if (kind == JIT_UNWIND_INFO) {
		read_unwind_info(parser, codes, &body);
	} else if (kind == JIT_DEBUG_INFO) {
		jitdump_parser_deinit(parser);
		parser->debug_info = g_bytes_new(body.at, cursor_left(&body));
	}
	return true;
}

static bool read_file_header(struct jitdump_parser *parser, struct cursor *cursor)
{
	uint32_t magic = cursor_u32(cursor), size;

	cursor->swapped = parser->swapped = magic == GUINT32_SWAP_LE_BE(MAGIC);
	cursor_u32(cursor); /* the version */
	size = cursor_u32(cursor);
	parser->elf_machine = cursor_u32(cursor);
	cursor_take(cursor, 16); /* padding, pid and time */
	parser->foreign_clock = cursor_u64(cursor) & FLAG_ARCH_TIMESTAMP;
	parser->rejected = !cursor->overrun && ((magic != MAGIC && !parser->swapped) || size < FILE_HEADER_SIZE);
	parser->started = !cursor->overrun && !parser->rejected && cursor_take(cursor, size - FILE_HEADER_SIZE);
	return parser->started;
}

size_t jitdump_parse(struct jitdump_parser *parser, struct jit_codes *codes, struct span bytes)
{
	struct cursor cursor = cursor_over(bytes.bytes, bytes.size, parser->started && parser->swapped);
	uint64_t first_offset = parser->offset;
	size_t done;

	if (parser->rejected || (!parser->started && !read_file_header(parser, &cursor)))
		return 0;
	do {
		done = bytes.size - cursor_left(&cursor);
		parser->offset = first_offset + done;
	} while (read_record(parser, codes, &cursor));
	return done;
}
