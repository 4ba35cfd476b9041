#include "common/objects/expand.h"

#include "common/cli/heap.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

#define FILE_LIMIT_BYTES (UINT64_C(1) << 30)
#define USUAL_RATIO 4
#define SECTION_RATIO_LIMIT 1100 /* just above what deflate can reach */

enum outcome {
	EXPANDED,
	NO_ROOM,
	DAMAGED
};

/* *@size is the room in @out, and then the size of the result. */
typedef enum outcome decoder(struct span in, void *out, size_t *size);

static enum outcome decode_deflate(struct span in, void *out, size_t *size, typeof(libdeflate_zlib_decompress) *unwrap)
{
	struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
	enum libdeflate_result result =
		state ? unwrap(state, in.bytes, in.size, out, *size, size) : LIBDEFLATE_BAD_DATA;

	libdeflate_free_decompressor(state);
	return result == LIBDEFLATE_SUCCESS ? EXPANDED : result == LIBDEFLATE_INSUFFICIENT_SPACE ? NO_ROOM : DAMAGED;
}

static enum outcome decode_zlib(struct span in, void *out, size_t *size)
{
	return decode_deflate(in, out, size, libdeflate_zlib_decompress);
}

static enum outcome decode_gzip(struct span in, void *out, size_t *size)
{
	return decode_deflate(in, out, size, libdeflate_gzip_decompress);
}

static enum outcome decode_zstd(struct span in, void *out, size_t *size)
{
	*size = ZSTD_decompress(out, *size, in.bytes, in.size);
	if (!ZSTD_isError(*size))
		return EXPANDED;
	return ZSTD_getErrorCode(*size) == ZSTD_error_dstSize_tooSmall ? NO_ROOM : DAMAGED;
}

static enum outcome decode_xz(struct span in, void *out, size_t *size)
{
	uint64_t memory_limit = FILE_LIMIT_BYTES;
	size_t read = 0, room = *size;
	lzma_ret result;

	*size = 0;
	result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, in.bytes, &read, in.size, out, size, room);
	return result == LZMA_OK ? EXPANDED : result == LZMA_BUF_ERROR ? NO_ROOM : DAMAGED;
}

static enum outcome expand(decoder *decode, struct span stored, size_t size, GBytes **expanded)
{
	void *buffer = malloc(size);

	/* A header may claim any size, so no more than a usual result is committed beforehand. */
	if (buffer)
		heap_populate(buffer, MIN(size, USUAL_RATIO * stored.size));

	enum outcome outcome = buffer ? decode(stored, buffer, &size) : DAMAGED;

	if (outcome == EXPANDED)
		*expanded = g_bytes_new_with_free_func(buffer, size, free, buffer);
	else
		free(buffer);
	return outcome;
}

GBytes *expand_section(struct span stored, enum section_codec codec, uint64_t size)
{
	GBytes *expanded = NULL;

	if ((codec == CODEC_ZLIB || codec == CODEC_ZSTD) && size && size / SECTION_RATIO_LIMIT <= stored.size)
		expand(codec == CODEC_ZLIB ? decode_zlib : decode_zstd, stored, size, &expanded);
	return expanded;
}

static decoder *decoder_of(struct span stored)
{
	static const struct {
		const char *magic;
		decoder *decode;
	} formats[] = { { "\3757zXZ", decode_xz }, { "\x1f\x8b", decode_gzip }, { "\x28\xb5\x2f\xfd", decode_zstd } };

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		size_t size = strlen(formats[i].magic);

		if (stored.size > size && memcmp(stored.bytes, formats[i].magic, size) == 0)
			return formats[i].decode;
	}
	return NULL;
}

GBytes *expand_file(struct span stored)
{
	decoder *decode = decoder_of(stored);
	GBytes *expanded = NULL;

	/* Room that stays untouched costs nothing, so the first guess is generous. */
	for (uint64_t room = (uint64_t)stored.size * 16; decode; room *= 8) {
		if (expand(decode, stored, MIN(room, FILE_LIMIT_BYTES), &expanded) != NO_ROOM ||
		    room >= FILE_LIMIT_BYTES)
			break;
	}
	return expanded;
}
