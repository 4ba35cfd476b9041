/* The text of source files, found by the paths in the debug information. */
#pragma once

#include "report/views/annotate/annotation.h"

struct sources;

/** A file that is missing, or newer than the @binary (which may be NULL), adds one line to @notes. */
struct sources *sources_create(const struct annotation_opts *opts, const char *symfs, const struct binary *binary,
			       GPtrArray *notes);
void sources_destroy(struct sources *sources);
DEFINE_OWNED(sources)

/** Escaped, with tabs expanded; empty if there is no such line. Free it. */
char *sources_line(struct sources *sources, const char *path, uint32_t number);
