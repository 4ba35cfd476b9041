/* What the kernel allows this process. */
#pragma once

#include <stdbool.h>
#include <sys/resource.h>

/** Whether our pids are those that the kernel uses itself. */
bool in_first_pid_namespace(void);
bool in_first_user_namespace(void);

/** Whether we have @capability (CAP_...) where the kernel asks for it, which is outside any user namespace. */
bool has_capability(unsigned capability);

/** CAP_PERFMON, or CAP_SYS_ADMIN, which includes it. */
bool may_monitor_freely(void);

/** kernel.perf_event_paranoid */
int paranoid_level(void);

/** Whether that setting is above @level_needed, and binds us. */
bool paranoid_forbids(int level_needed);

/** Raise the limit on @resource (RLIMIT_...) as far as it goes. False if it was there already. */
bool limit_raise(int resource);
rlim_t limit_of(int resource);
