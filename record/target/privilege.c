#include "record/target/privilege.h"

#include "record/target/proc.h"

#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel gives its first namespaces these inode numbers. */
#define FIRST_USER_NAMESPACE 0xEFFFFFFDU
#define FIRST_PID_NAMESPACE 0xEFFFFFFCU

static bool in_namespace(const char *path, ino_t inode)
{
	struct stat status;

	return stat(path, &status) < 0 || status.st_ino == inode;
}

bool in_first_pid_namespace(void)
{
	return in_namespace("/proc/self/ns/pid", FIRST_PID_NAMESPACE);
}

bool in_first_user_namespace(void)
{
	return in_namespace("/proc/self/ns/user", FIRST_USER_NAMESPACE);
}

bool has_capability(unsigned capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return syscall(SYS_capget, &header, sets) == 0 &&
	       sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability) && in_first_user_namespace();
}

bool may_monitor_freely(void)
{
	return has_capability(CAP_PERFMON) || has_capability(CAP_SYS_ADMIN);
}

int paranoid_level(void)
{
	return kernel_file_number(2, "/proc/sys/kernel/perf_event_paranoid");
}

bool paranoid_forbids(int level_needed)
{
	return paranoid_level() > level_needed && !may_monitor_freely();
}

bool limit_raise(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) == 0 && limit.rlim_cur < limit.rlim_max &&
	       setrlimit(resource, &(struct rlimit){ limit.rlim_max, limit.rlim_max }) == 0;
}

rlim_t limit_of(int resource)
{
	struct rlimit limit = { 0 };

	getrlimit(resource, &limit);
	return limit.rlim_cur;
}
