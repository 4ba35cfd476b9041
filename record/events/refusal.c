#include "record/events/refusal.h"

#include "record/events/fallback.h"
#include "record/events/generic.h"
#include "record/events/pmu.h"
#include "record/events/syscall.h"
#include "record/target/privilege.h"
#include "record/target/proc.h"

#include <linux/capability.h>
#include <unistd.h>

/* The kernel checks the flags before anything else, so another answer to bad ones is a filter's. */
static bool seccomp_forbids(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };

	return event_syscall_open(&attr, 0, -1, -1, ~0UL) < 0 && errno != EINVAL &&
	       access("/proc/sys/kernel/perf_event_paranoid", F_OK) == 0;
}

struct privilege {
	const char *use;
	int paranoid_level; /* the highest that allows it */
};

static struct privilege privilege_needed(const struct live_event *event, const struct event_descriptor *place)
{
	const struct perf_event_attr *attr = &event->attr;
	bool any_user_may_read =
		event->tracepoint && g_str_has_prefix(event->tracepoint, "syscalls:") && place->tid != -1;

	if (event->tracepoint && attr->sample_type & PERF_SAMPLE_RAW && !any_user_may_read)
		return (struct privilege){ "recording tracepoints", -1 };
	if (place->tid == -1)
		return (struct privilege){ "watching whole CPUs", 0 };
	if (!attr->exclude_kernel || attr->sample_type & PERF_SAMPLE_PHYS_ADDR ||
	    attr->branch_sample_type & (PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV))
		return (struct privilege){ "watching the kernel", 1 };
	return (struct privilege){ "profiling", 2 };
}

static char *explain_paranoia(struct privilege needed)
{
	if (in_first_pid_namespace())
		return g_strdup_printf("kernel.perf_event_paranoid is %d, which forbids %s; run as root, or: "
				       "sudo sysctl kernel.perf_event_paranoid=%d",
				       paranoid_level(), needed.use, needed.paranoid_level);
	if (!in_first_user_namespace())
		return g_strdup_printf("%s needs the host's CAP_PERFMON, which a container with a user namespace "
				       "cannot have; record from the host",
				       needed.use);
	return g_strdup_printf("%s needs CAP_PERFMON, which this container does not give us; run as its root, and "
			       "start it with --cap-add PERFMON",
			       needed.use);
}

static char *explain_permission(const struct live_event *event, const struct event_descriptor *place)
{
	struct privilege needed = privilege_needed(event, place);
	g_autofree char *lockdown = kernel_file_text("/sys/kernel/security/lockdown");

	if (seccomp_forbids())
		return g_strdup("a seccomp filter blocks perf_event_open; start the container with a profile that "
				"allows it, or with --security-opt seccomp=unconfined");
	if (paranoid_forbids(needed.paranoid_level))
		return explain_paranoia(needed);
	if (event->attr.namespaces && !may_monitor_freely())
		return g_strdup("--namespaces needs CAP_PERFMON; run as root");
	if (place->tid > 0 && !has_capability(CAP_SYS_PTRACE) && !has_capability(CAP_PERFMON))
		return g_strdup_printf(
			"task %d is another user's, or privileged, so watching it needs CAP_SYS_PTRACE; %s", place->tid,
			in_first_pid_namespace() ? "run as root" : "start the container with --cap-add SYS_PTRACE");
	if (lockdown && strstr(lockdown, "[confidentiality]"))
		return g_strdup("the kernel is locked down; boot it with lockdown=integrity, or add :u to the event");
	return g_strdup("permission denied, by the event's driver or a security module such as SELinux");
}

static const char *explain_unsupported(const struct live_event *event, int cause)
{
	const struct perf_event_attr *attr = &event->attr;
	const char *missing = cause == EINVAL ? fallback_missing_feature(attr) : NULL;

	if (missing)
		return missing;
	if (attr->branch_sample_type)
		return "it cannot record these branches, which -b, -j and --call-graph lbr need from the CPU";
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return "the CPU cannot watch that: the size must be 1, 2, 4 or 8 and divide the address, and x86 cannot "
		       "watch reads alone";
	if (attr->precise_ip)
		return "it cannot be sampled that precisely; try :P, which takes the best there is";
	if (event->leader != event)
		return "it cannot be counted together with the rest of its group; :W lets the group fall apart";
	if (attr->sample_period)
		return "it cannot be sampled with these settings; 'rec stat' may be able to count it";
	return "the kernel does not support it with these settings";
}

static char *explain(const struct live_event *event, const struct event_descriptor *place, int cause)
{
	switch (cause) {
	case ENOSYS:
		return seccomp_forbids() ? explain_permission(event, place)
					 : g_strdup("this kernel was built without CONFIG_PERF_EVENTS");
	case EACCES:
	case EPERM:
		return explain_permission(event, place);
	case ENOENT:
	case ENXIO:
		return g_strdup(type_is_generic_hardware(event->attr.type)
					? "this machine has no hardware counter for it; see 'rec list'"
					: "this kernel does not offer it; see 'rec list'");
	case EINVAL:
	case EOPNOTSUPP:
		return g_strdup(explain_unsupported(event, cause));
	case EMFILE:
		return g_strdup_printf("each event takes a descriptor for every CPU and thread, and the limit is %ju; "
				       "raise it with 'ulimit -Hn', or use -a",
				       (uintmax_t)limit_of(RLIMIT_NOFILE));
	case EOVERFLOW:
		return g_strdup_printf("kernel.perf_event_max_stack allows fewer frames; to raise it: "
				       "sudo sysctl kernel.perf_event_max_stack=%u",
				       event->attr.sample_max_stack);
	case ENOSPC:
		return g_strdup("the CPU has no breakpoint register left");
	case EBUSY:
		return g_strdup("another program has the PMU to itself");
	case E2BIG:
		return g_strdup("this kernel is too old for its terms, or its group is too large");
	default:
		return g_strdup(g_strerror(cause));
	}
}

bool refusal_explain(const struct live_event *event, const struct event_descriptor *place, int cause, GError **error)
{
	g_autofree char *reason = explain(event, place, cause);

	return fail(error, "cannot open '%s': %s", event->name, reason);
}
