/* A recording's header with one tracepoint, made from the text of its format. */
#pragma once

#include "format/header.h"
#include "format/put.h"

#define SAMPLE_TRACEPOINT_ID 7

static inline struct header *header_with_format(struct span format, const char *printk_formats)
{
	struct header *header = header_create();
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .config = SAMPLE_TRACEPOINT_ID };
	GByteArray *data = g_byte_array_new();

	put_string(data, "\x17\x08\x44tracing0.6", 1);
	put_u8(data, G_BYTE_ORDER == G_BIG_ENDIAN);
	put_u8(data, sizeof(uint64_t));
	put_u32(data, 4096);
	put_string(data, "header_page", 1);
	put_u64(data, 0);
	put_string(data, "header_event", 1);
	put_u64(data, 0);
	put_u32(data, 0); /* formats of ftrace */
	put_u32(data, 1);
	put_string(data, "own", 1);
	put_u32(data, 1);
	put_u64(data, format.size);
	put_bytes(data, format.bytes, format.size);
	put_u32(data, 0); /* kallsyms */
	put_u32(data, strlen(printk_formats));
	put_bytes(data, printk_formats, strlen(printk_formats));
	header_add_event(header, &attr, sizeof(attr), NULL);
	header_set_feature(header, FEATURE_TRACING_DATA, g_byte_array_free_to_bytes(data));
	return header;
}
