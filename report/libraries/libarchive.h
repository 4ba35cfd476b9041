/* libarchive brings an XML parser and ICU. */
#pragma once

#include "common/libraries/library.h"

#include <archive.h>
#include <archive_entry.h>

#define LIBARCHIVE_FUNCTIONS(X, prefix)                                                                                \
	X(prefix, error_string)                                                                                        \
	X(prefix, read_new)                                                                                            \
	X(prefix, read_free)                                                                                           \
	X(prefix, read_support_filter_bzip2)                                                                           \
	X(prefix, read_support_filter_gzip)                                                                            \
	X(prefix, read_support_filter_xz)                                                                              \
	X(prefix, read_support_filter_zstd)                                                                            \
	X(prefix, read_support_format_raw)                                                                             \
	X(prefix, read_support_format_tar)                                                                             \
	X(prefix, read_open_memory)                                                                                    \
	X(prefix, read_next_header)                                                                                    \
	X(prefix, read_data)                                                                                           \
	X(prefix, write_new)                                                                                           \
	X(prefix, write_free)                                                                                          \
	X(prefix, write_set_format_gnutar)                                                                             \
	X(prefix, write_set_bytes_per_block)                                                                           \
	X(prefix, write_open)                                                                                          \
	X(prefix, write_header)                                                                                        \
	X(prefix, write_data)                                                                                          \
	X(prefix, write_close)                                                                                         \
	X(prefix, entry_new)                                                                                           \
	X(prefix, entry_free)                                                                                          \
	X(prefix, entry_pathname)                                                                                      \
	X(prefix, entry_symlink)                                                                                       \
	X(prefix, entry_hardlink)                                                                                      \
	X(prefix, entry_size)                                                                                          \
	X(prefix, entry_set_pathname)                                                                                  \
	X(prefix, entry_set_symlink)                                                                                   \
	X(prefix, entry_set_mode)                                                                                      \
	X(prefix, entry_set_mtime)                                                                                     \
	X(prefix, entry_set_size)

DEFINE_LIBRARY(libarchive, "libarchive.so.13", LIBARCHIVE_FUNCTIONS, archive_)
