/* The records that the kernel would have written for tasks and cgroups that existed before the recording. */
#pragma once

#include "format/record.h"

struct task_description {
	const struct stamp *stamp;
	bool threads, mappings;
	bool data_mappings; /* not only the executable ones */
};

/** Append FORK and COMM for each thread of @pid, and MMAP2 for its mappings. Nothing if it is gone. */
void describe_process(GByteArray *out, pid_t pid, const struct task_description *wanted);

/** Append CGROUP for every cgroup. */
void describe_cgroups(GByteArray *out, const struct stamp *stamp);

/** Parse, in place, one line of /proc/PID/maps without its newline. The path points into @line. */
bool mapping_line_parse(char *line, struct mmap_record *mmap);
