/* A field of a tracepoint's payload, read within the payload's bounds. */
#pragma once

#include "format/cursor.h"

#include <event-parse.h>

static inline struct span payload_part(struct span raw, size_t offset, size_t size)
{
	if (offset >= raw.size)
		return (struct span){ (const uint8_t *)"", 0 };
	return (struct span){ raw.bytes + offset, MIN(size, raw.size - offset) };
}

/** 0 unless all of it is there and @size is that of an integer. */
static inline uint64_t payload_number(struct span raw, size_t offset, size_t size, bool swapped)
{
	struct span part = payload_part(raw, offset, size);
	struct cursor cursor = cursor_over(part.bytes, part.size, swapped);

	switch (size) {
	case 1:
		return cursor_u8(&cursor);
	case 2:
		return cursor_u16(&cursor);
	case 4:
		return cursor_u32(&cursor);
	case 8:
		return cursor_u64(&cursor);
	default:
		return 0;
	}
}

/** Where the contents of @field lie. One without a size takes the rest of the payload. */
static inline struct span field_contents(const struct tep_format_field *field, struct span raw, bool swapped)
{
	if (!(field->flags & TEP_FIELD_IS_DYNAMIC))
		return payload_part(raw, field->offset, field->size ? (size_t)field->size : raw.size);

	uint64_t place = payload_number(raw, field->offset, field->size, swapped);
	size_t base = field->flags & TEP_FIELD_IS_RELATIVE ? field->offset + field->size : 0;

	return payload_part(raw, base + (place & 0xffff), place >> 16 & 0xffff);
}

static inline struct span span_until_nul(struct span span)
{
	return (struct span){ span.bytes, strnlen((const char *)span.bytes, span.size) };
}

/** The bytes that decide how @field prints. */
static inline struct span field_bytes(const struct tep_format_field *field, struct span raw, bool swapped)
{
	struct span contents = field_contents(field, raw, swapped);
	bool is_text =
		field->flags & TEP_FIELD_IS_STRING && strstr(field->type, "char") && !strstr(field->type, "unsigned");

	return is_text ? span_until_nul(contents) : contents;
}
