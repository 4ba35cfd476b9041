/* What is watched: a command with its children, running tasks, or whole CPUs, which cgroups may narrow. */
#pragma once

#include "common/cli/options.h"
#include "format/scope.h"

#include <sys/types.h>

struct target_opts {
	bool all_cpus;
	GArray *cpus;	    /* unsigned */
	GPtrArray *pids;    /* char *, as typed */
	GPtrArray *tids;    /* char *, as typed */
	const char *user;   /* a name or a number */
	GPtrArray *cgroups; /* char *, as typed: a path or a container's id; "" for none */
};

/** -a, -C, -p, -t, -u and -G, for a struct target_opts. */
extern const struct cli_option target_options[];

void target_opts_deinit(struct target_opts *opts);

/** Whether they ask for anything but a command. */
bool target_opts_name_any(const struct target_opts *opts);

enum target_kind {
	TARGET_COMMAND, /* open with enable_on_exec */
	TARGET_TASKS,
	TARGET_CPUS, /* also when nothing at all was asked for */
};

struct target_thread {
	pid_t pid, tid;
};

struct target_cgroup {
	char *name; /* "" for none */
	int fd;	    /* for PERF_FLAG_PID_CGROUP; -1 for none */
};

struct target {
	enum target_kind kind;
	GArray *cpus;	     /* unsigned, rising: those of -C, else all that are online */
	bool cpus_chosen;    /* by -C */
	GArray *threads;     /* struct target_thread; for TARGET_CPUS, one whose ids are -1 */
	bool threads_alone;  /* -t: not their siblings, and by default not their children */
	GArray *cgroups;     /* struct target_cgroup, in the order typed */
	size_t threads_gone; /* target_is_gone()'s own */
};

/** @command_pid is the workload's, or 0. With any other target, a command only sets how long to watch. */
struct target *target_create(const struct target_opts *opts, pid_t command_pid, GError **error);
void target_destroy(struct target *target);
DEFINE_OWNED(target)

/** The cgroup of the event at @index on the command line, or NULL. As in perf, a single one serves all events. */
const struct target_cgroup *target_cgroup_for(const struct target *target, size_t index);

/** True once every task of a TARGET_TASKS has ended. Cheap enough for ten times a second. */
bool target_is_gone(struct target *target);

/** The CPUs that are online (unsigned, rising). */
GArray *online_cpus(GError **error);
