#include "record/events/syscall.h"

#include <sys/syscall.h>
#include <unistd.h>

int event_syscall_open(struct perf_event_attr *attr, pid_t tid, int cpu, int group_fd, unsigned long flags)
{
	__u32 size = attr->size;
	long fd = syscall(SYS_perf_event_open, attr, tid, cpu, group_fd, flags | PERF_FLAG_FD_CLOEXEC);

	/* With E2BIG, the kernel writes its own size there. */
	attr->size = size;
	return (int)fd;
}
