/* The records that the kernel would have written for tasks and cgroups that existed before the recording. */
#pragma once

#include "format/record.h"

/** Append FORK and COMM for each thread of @pid. Nothing if it is gone. */
void describe_threads(GByteArray *out, pid_t pid, const struct stamp *stamp);

/** Append MMAP2 for the executable mappings, or @with_data for all, in the text of /proc/PID/maps, which it changes. */
void describe_mappings(GByteArray *out, pid_t pid, char *maps, bool with_data, const struct stamp *stamp);

/** Append CGROUP for every cgroup. */
void describe_cgroups(GByteArray *out, const struct stamp *stamp);

/** Parse, in place, one line of /proc/PID/maps without its newline. The path points into @line. */
bool mapping_line_parse(char *line, struct mmap_record *mmap);
