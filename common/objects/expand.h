/* Decompression of binaries and their sections. Damaged input, and input past the limits, gives NULL. */
#pragma once

#include "format/cursor.h"

enum section_codec {
	CODEC_ZLIB = 1, /* the values of ELFCOMPRESS_* */
	CODEC_ZSTD = 2
};

/** A section whose header gave its expanded @size. */
GBytes *expand_section(struct span stored, enum section_codec codec, uint64_t size);

/** A whole xz, gzip or zstd file, up to 1 GB. */
GBytes *expand_file(struct span stored);
