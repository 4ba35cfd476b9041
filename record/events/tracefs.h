/* Reaching tracefs, and what a recording keeps of it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/**
 * Point libtracefs at tracefs, and return its folder. Where it is not mounted, root gets a mount that is attached
 * nowhere, so no other process sees it and it ends with this one. Call this before any tracefs_*() function, which
 * would mount it for the whole machine. The path is valid in this process only, until it exits.
 */
const char *tracefs_reach(GError **error);

/** The payload of FEATURE_TRACING_DATA for @tracepoints, a NULL-terminated list of "system:name". */
GBytes *tracing_data_make(const char *const *tracepoints, GError **error);

/** The tracepoints ("system:name") that match the two globs, sorted. Those of the ftrace system match none. */
GStrv tracepoints_match(const char *system_pattern, const char *name_pattern, GError **error);

/** The text of one of a tracepoint's files, such as "id" or "format". On NULL, errno has the cause. */
char *tracepoint_read(const char *tracepoint, const char *file);
