/*
 * The payloads of bpf-output events as text: in hex, or as the fields of a struct that BTF describes.
 *
 * FEATURE_PAYLOAD_TYPES is a u32 count, and then for each event that has a type: the u32 index of the
 * event, the u32 id of the type, a u32 size and that many bytes of BTF.
 */
#pragma once

#include "format/header.h"

/** One row of a hex dump: " 01 02 ..." and the same as characters, both padded to @columns bytes. */
void hex_row_print(GString *out, struct span bytes, size_t columns);

/** As perf does: a newline, rows of hex, and the string if that is all the payload holds. */
void payload_print_hex(GString *out, struct span raw);

struct payload_type;

/** NULL if the recording has no usable type for @event. */
struct payload_type *payload_type_create(const struct header *header, const struct event *event);
void payload_type_destroy(struct payload_type *type);

/** `pid=7 comm="sh" range.low=1`, escaped. Fields past the end of @raw are left out. */
void payload_type_print(const struct payload_type *type, struct span raw, GString *out);
