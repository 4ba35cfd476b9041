/* The counterpart of the cursor: appends values in the host's byte order. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

static inline void put_bytes(GByteArray *out, const void *bytes, size_t size)
{
	if (size)
		g_byte_array_append(out, bytes, size);
}

static inline void put_u8(GByteArray *out, uint8_t value)
{
	put_bytes(out, &value, sizeof(value));
}

static inline void put_u16(GByteArray *out, uint16_t value)
{
	put_bytes(out, &value, sizeof(value));
}

static inline void put_u32(GByteArray *out, uint32_t value)
{
	put_bytes(out, &value, sizeof(value));
}

static inline void put_u64(GByteArray *out, uint64_t value)
{
	put_bytes(out, &value, sizeof(value));
}

static inline void put_varint(GByteArray *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		put_u8(out, value | 0x80);
	put_u8(out, value);
}

static inline void put_zeros(GByteArray *out, size_t count)
{
	if (!count)
		return;
	g_byte_array_set_size(out, out->len + count);
	memset(out->data + out->len - count, 0, count);
}

static inline size_t round_up(size_t size, size_t multiple)
{
	return (size + multiple - 1) / multiple * multiple;
}

/** @text and its NUL, zero-padded to a multiple of @multiple bytes. */
static inline void put_string(GByteArray *out, const char *text, size_t multiple)
{
	size_t length = strlen(text);

	put_bytes(out, text, length);
	put_zeros(out, round_up(length + 1, multiple) - length);
}
