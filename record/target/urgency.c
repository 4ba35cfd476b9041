#include "record/target/urgency.h"

#include <sched.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SHORT_SLICE_NS 100000

/* The kernel's struct sched_attr, which only the newest C libraries declare. */
struct scheduling {
	uint32_t size, policy;
	uint64_t flags;
	int32_t niceness;
	uint32_t priority;
	uint64_t slice_ns, deadline_ns, period_ns;
};

void urgency_raise(unsigned realtime_priority)
{
	if (realtime_priority && sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ realtime_priority }) == 0)
		return;

	struct scheduling prompt = {
		.size = sizeof(prompt),
		.policy = sched_getscheduler(0),
		.niceness = getpriority(PRIO_PROCESS, 0),
		.slice_ns = SHORT_SLICE_NS,
	};

	syscall(SYS_sched_setattr, 0, &prompt, 0);
}

void urgency_drop(void)
{
	if (sched_getscheduler(0) == SCHED_FIFO)
		sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
}
