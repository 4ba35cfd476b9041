/* Functions, inline frames and lines of Go code, from the table that even a stripped program keeps. */
#pragma once

#include "common/symbols/source.h"

/** NULL unless @binary, which must outlive it, holds Go code. It knows nothing of the C code in a program. */
struct symbol_source *go_source_create(const struct binary *binary);
