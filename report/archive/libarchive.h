/* libarchive, loaded on first use: it brings an XML parser and ICU, which would slow every start of rep. */
#pragma once

#include "format/error.h"

#include <archive.h>
#include <archive_entry.h>

#define LIBARCHIVE_FUNCTIONS(X)                                                                                        \
	X(error_string)                                                                                                \
	X(read_new)                                                                                                    \
	X(read_free)                                                                                                   \
	X(read_support_filter_bzip2)                                                                                   \
	X(read_support_filter_gzip)                                                                                    \
	X(read_support_filter_xz)                                                                                      \
	X(read_support_filter_zstd)                                                                                    \
	X(read_support_format_raw)                                                                                     \
	X(read_support_format_tar)                                                                                     \
	X(read_open_memory)                                                                                            \
	X(read_next_header)                                                                                            \
	X(read_data)                                                                                                   \
	X(write_new)                                                                                                   \
	X(write_free)                                                                                                  \
	X(write_set_format_gnutar)                                                                                     \
	X(write_set_bytes_per_block)                                                                                   \
	X(write_open)                                                                                                  \
	X(write_header)                                                                                                \
	X(write_data)                                                                                                  \
	X(write_close)                                                                                                 \
	X(entry_new)                                                                                                   \
	X(entry_free)                                                                                                  \
	X(entry_pathname)                                                                                              \
	X(entry_symlink)                                                                                               \
	X(entry_hardlink)                                                                                              \
	X(entry_size)                                                                                                  \
	X(entry_set_pathname)                                                                                          \
	X(entry_set_symlink)                                                                                           \
	X(entry_set_mode)                                                                                              \
	X(entry_set_mtime)                                                                                             \
	X(entry_set_size)

/** Each function without its prefix. */
struct libarchive {
#define X(name) typeof(archive_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
	LIBARCHIVE_FUNCTIONS(X)
#undef X
};

bool libarchive_load(struct libarchive *library, GError **error);

/* An archive may expand to this many times its size, or to the minimum, and never past the maximum. */
#define EXPANSION_MAX_RATIO 1000
#define EXPANSION_MIN_BYTES (UINT64_C(256) << 20)
#define EXPANSION_MAX_BYTES (UINT64_C(64) << 30)
#define MEMBERS_MAX 100000

/** Where an archive keeps the files that are known by their paths rather than by a build id. */
#define FILES_FOLDER "by-path"
/** The names of JIT code, as in FEATURE_NAMES. */
#define JIT_NAMES "jit-names"
