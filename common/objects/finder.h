/* Finds the binary and the debug file of an object on this machine. One that contradicts its identity is never used. */
#pragma once

#include "common/objects/object.h"

struct finder_opts {
	const char *symfs;     /* a root to look under, or NULL */
	GPtrArray *debug_dirs; /* const char *; or NULL */
	bool ask_servers;      /* those of DEBUGINFOD_URLS */
};

/** Safe to use from several threads. */
struct finder;

struct finder *finder_create(const struct finder_opts *opts);
void finder_destroy(struct finder *finder);
DEFINE_OWNED(finder)
