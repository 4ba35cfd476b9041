/* The bytes by which a linker tells one build of a binary from all others. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BUILD_ID_MAX_SIZE 20

/** Bytes past `size` are zero. A size of 0 means that there is none. */
struct build_id {
	uint8_t size;
	uint8_t bytes[BUILD_ID_MAX_SIZE];
};

struct build_id_text {
	char text[2 * BUILD_ID_MAX_SIZE + 1];
};

/** A longer id is cut to 20 bytes, as perf cuts it. */
struct build_id build_id_from(const void *bytes, size_t size);

/** Ignores trailing zeros, with which old recordings pad a short id. Absent ids equal nothing. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);

/** In lower-case hex. */
struct build_id_text build_id_text(const struct build_id *id);
