/* Capstone's tables take a millisecond to relocate, and 3 MB. */
#pragma once

#include "common/libraries/library.h"

#include <capstone/capstone.h>

#define CAPSTONE_FUNCTIONS(X, prefix)                                                                                  \
	X(prefix, open)                                                                                                \
	X(prefix, close)                                                                                               \
	X(prefix, option)                                                                                              \
	X(prefix, strerror)                                                                                            \
	X(prefix, malloc)                                                                                              \
	X(prefix, free)                                                                                                \
	X(prefix, disasm_iter)                                                                                         \
	X(prefix, insn_group)

DEFINE_LIBRARY(capstone, "libcapstone.so." G_STRINGIFY(CS_API_MAJOR), CAPSTONE_FUNCTIONS, cs_)
