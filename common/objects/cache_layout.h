/* Where files lie in a folder by build id. perf's ~/.debug, its archives and ours, and our store all share this. */
#pragma once

#include "format/build_id.h"

/** ".build-id/ab/cdef...", followed by @suffix: "/elf", "/debug", "/vdso", "/kallsyms", or a distribution's ".debug".
 */
char *cache_member_name(const struct build_id *id, const char *suffix);

/** Our store, under the user's cache folder. */
char *cache_store_folder(void);
