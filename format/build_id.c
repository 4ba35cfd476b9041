#include "format/build_id.h"

#include <stdio.h>
#include <string.h>

struct build_id build_id_from(const void *bytes, size_t size)
{
	struct build_id id = { .size = size < BUILD_ID_MAX_SIZE ? size : BUILD_ID_MAX_SIZE };

	if (id.size)
		memcpy(id.bytes, bytes, id.size);
	return id;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return a->size && b->size && memcmp(a->bytes, b->bytes, BUILD_ID_MAX_SIZE) == 0;
}

struct build_id_text build_id_text(const struct build_id *id)
{
	struct build_id_text hex = { "" };

	for (size_t i = 0; i < id->size; i++)
		snprintf(hex.text + 2 * i, sizeof(hex.text) - 2 * i, "%02x", id->bytes[i]);
	return hex;
}
