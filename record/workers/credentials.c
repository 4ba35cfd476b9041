#include "record/workers/credentials.h"

#include "format/descriptor.h"

#include <fcntl.h>
#include <glib.h>
#include <grp.h>
#include <linux/capability.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define READING_CAPABILITIES (1u << CAP_DAC_OVERRIDE | 1u << CAP_DAC_READ_SEARCH)
#define PID_NAMESPACE_MAX_DEPTH 33

/** The numbers on the line that @label starts. The name of the process, on the first line, has its newlines escaped. */
static size_t read_numbers(const char *status, const char *label, unsigned base, uint32_t *numbers, size_t room)
{
	const char *line = strstr(status, label);
	size_t count = 0;

	for (char *at = line ? (char *)line + strlen(label) : NULL; at && count < room;) {
		at += strspn(at, " \t");
		if (!g_ascii_isxdigit(*at))
			break;
		numbers[count++] = g_ascii_strtoull(at, &at, base);
	}
	return count;
}

bool credentials_read(int process_fd, struct credentials *credentials, uint32_t *inner_pid)
{
	AUTO_CLOSE int fd = openat(process_fd, "status", O_RDONLY | O_CLOEXEC);
	char status[16 << 10];
	ssize_t size = fd < 0 ? -1 : read(fd, status, sizeof(status) - 1);
	uint32_t uids[2], gids[2], pids[PID_NAMESPACE_MAX_DEPTH];

	status[MAX(size, 0)] = '\0';
	if (read_numbers(status, "\nUid:", 10, uids, 2) < 2 || read_numbers(status, "\nGid:", 10, gids, 2) < 2)
		return false;

	/* Whoever starts a set-uid program chooses its surroundings, so it counts as theirs. */
	size_t which = uids[0] ? 0 : 1;
	size_t depth = read_numbers(status, "\nNSpid:", 10, pids, G_N_ELEMENTS(pids));

	*credentials = (struct credentials){ .uid = uids[which], .gid = gids[which] };
	credentials->group_count = read_numbers(status, "\nGroups:", 10, credentials->groups, CREDENTIALS_MAX_GROUPS);
	if (!credentials->uid)
		read_numbers(status, "\nCapEff:", 16, &credentials->capabilities, 1);
	credentials->capabilities &= READING_CAPABILITIES;
	if (depth)
		*inner_pid = pids[depth - 1];
	return true;
}

void credentials_borrow(const struct credentials *credentials)
{
	if (geteuid() != 0)
		return;
	/* The C library's setgroups() would change every thread. */
	syscall(SYS_setgroups, credentials ? credentials->group_count : 0, credentials ? credentials->groups : NULL);
	setfsgid(credentials ? credentials->gid : getegid());
	setfsuid(credentials ? credentials->uid : 0);
}

static bool become_user(const struct credentials *credentials)
{
	const uint32_t uid = credentials->uid, gid = credentials->gid;

	/* A root that may not set groups, as in a user namespace, can still read for other roots. */
	if (setgroups(credentials->group_count, credentials->groups) < 0 || setresgid(gid, gid, gid) < 0)
		return !uid;
	return setresuid(uid, uid, uid) == 0;
}

bool credentials_become(const struct credentials *credentials)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if ((geteuid() == 0 && !become_user(credentials)) || syscall(SYS_capget, &header, held) < 0)
		return false;

	uint32_t kept = held[0].permitted & credentials->capabilities;
	struct __user_cap_data_struct wanted[_LINUX_CAPABILITY_U32S_3] = { { .effective = kept, .permitted = kept } };

	return syscall(SYS_capset, &header, wanted) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
	       prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0;
}
