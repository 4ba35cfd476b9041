#include "record/rings/block.h"

GBytes *block_sift(const struct header *header, GBytes *block,
		   bool (*keeps)(void *context, const struct record *record), void *context)
{
	size_t size = 0, kept = 0;
	uint8_t *bytes = g_bytes_unref_to_data(block, &size);
	struct record record;

	for (size_t at = 0; at < size && record_view(header, bytes + at, size - at, &record); at += record.size) {
		if (keeps(context, &record)) {
			memmove(bytes + kept, bytes + at, record.size);
			kept += record.size;
		}
	}
	return g_bytes_new_take(g_realloc(bytes, kept), kept);
}
