/* libdebuginfod brings libcurl and its TLS libraries. */
#pragma once

#include "common/libraries/library.h"

#include <elfutils/debuginfod.h>

#define LIBDEBUGINFOD_FUNCTIONS(X, prefix)                                                                             \
	X(prefix, begin)                                                                                               \
	X(prefix, end)                                                                                                 \
	X(prefix, find_debuginfo)                                                                                      \
	X(prefix, find_executable)                                                                                     \
	X(prefix, set_progressfn)

DEFINE_LIBRARY(libdebuginfod, "libdebuginfod.so.1", LIBDEBUGINFOD_FUNCTIONS, debuginfod_)
