/* What the writer and the reader of archives agree on. */
#pragma once

#include <stdint.h>

/* An archive may expand to this many times its size, or to the minimum, and never past the maximum. */
#define EXPANSION_MAX_RATIO 1000
#define EXPANSION_MIN_BYTES (UINT64_C(256) << 20)
#define EXPANSION_MAX_BYTES (UINT64_C(64) << 30)
#define MEMBERS_MAX 100000

/** Where an archive keeps the files that are known by their paths rather than by a build id. */
#define FILES_FOLDER "by-path"
/** The names of JIT code, as in FEATURE_NAMES. */
#define JIT_NAMES "jit-names"
