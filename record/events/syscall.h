/* perf_event_open(2). It has a file of its own so that a test can link another kernel in its place. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

/** The descriptor closes on exec. @attr->size is the caller's to set, and is left as it was. */
int event_syscall_open(struct perf_event_attr *attr, pid_t tid, int cpu, int group_fd, unsigned long flags);
