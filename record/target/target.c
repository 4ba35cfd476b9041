#include "record/target/target.h"

#include "format/descriptor.h"
#include "record/target/cgroups.h"
#include "record/target/proc.h"

#include <pwd.h>

/* Unlike cli_list(), this keeps empty items: "a,,b" leaves the second event without a cgroup. */
static bool parse_cgroups(void *target, const char *value, G_GNUC_UNUSED GError **error)
{
	GPtrArray **names = target;
	g_autofree char **items = g_strsplit(value, ",", -1);

	if (!*names)
		*names = g_ptr_array_new_with_free_func(g_free);
	for (char **item = items; *item; item++)
		g_ptr_array_add(*names, *item);
	return true;
}

#define AT(field) offsetof(struct target_opts, field)
const struct cli_option target_options[] = {
	{ "all-cpus", 'a', cli_flag, AT(all_cpus), NULL, "the whole machine" },
	{ "cpu", 'C', cli_cpus, AT(cpus), "CPUS", "these CPUs, such as 0,2-5" },
	{ "pid", 'p', cli_list, AT(pids), "PID,...", "running processes" },
	{ "tid", 't', cli_list, AT(tids), "TID,...", "running threads" },
	{ "uid", 'u', cli_string, AT(user), "USER", "the running processes of a user" },
	{ "cgroup", 'G', parse_cgroups, AT(cgroups), "NAME,...", "a cgroup or a container's id, or one per event" },
	{ 0 },
};

void target_opts_deinit(struct target_opts *opts)
{
	g_clear_pointer(&opts->cpus, g_array_unref);
	g_clear_pointer(&opts->pids, g_ptr_array_unref);
	g_clear_pointer(&opts->tids, g_ptr_array_unref);
	g_clear_pointer(&opts->cgroups, g_ptr_array_unref);
}

bool target_opts_name_any(const struct target_opts *opts)
{
	return opts->all_cpus || opts->cpus || opts->pids || opts->tids || opts->user || opts->cgroups;
}

GArray *online_cpus(GError **error)
{
	static const char path[] = "/sys/devices/system/cpu/online";
	/* A bare container has no /sys. */
	g_autofree char *text = kernel_file_text(path) ?: g_strdup_printf("0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
	GArray *cpus = NULL;

	if (!cli_cpus(&cpus, text, error))
		g_prefix_error(error, "cannot read '%s': ", path);
	return cpus;
}

static int compare_cpus(const void *a, const void *b)
{
	return (int)*(const unsigned *)a - (int)*(const unsigned *)b;
}

static bool choose_cpus(struct target *target, GArray *chosen, GError **error)
{
	g_autoptr(GArray) online = online_cpus(error);

	if (!online)
		return false;
	for (size_t i = 0; chosen && i < chosen->len; i++)
		if (!g_array_binary_search(online, &g_array_index(chosen, unsigned, i), compare_cpus, NULL))
			return fail(error, "CPU %u is not online", g_array_index(chosen, unsigned, i));
	target->cpus = g_array_ref(chosen ?: online);
	target->cpus_chosen = chosen;
	return true;
}

static void add_thread(struct target *target, pid_t pid, pid_t tid)
{
	struct target_thread thread = { pid, tid };

	g_array_append_val(target->threads, thread);
}

static void add_process(struct target *target, pid_t pid)
{
	g_autoptr(GArray) tids = proc_threads(pid);

	for (size_t i = 0; i < tids->len; i++)
		add_thread(target, pid, g_array_index(tids, pid_t, i));
}

static bool add_tasks(struct target *target, const GPtrArray *typed, bool whole_processes, GError **error)
{
	const char *kind = whole_processes ? "process" : "thread";

	for (size_t i = 0; typed && i < typed->len; i++) {
		const char *text = g_strstrip(typed->pdata[i]);
		struct proc_task task;
		guint64 id;

		if (!g_ascii_string_to_unsigned(text, 10, 1, INT_MAX, &id, NULL))
			return fail(error, "'%s' is not a %s id", text, kind);
		if (!proc_read_task(id, &task))
			return fail(error, "there is no %s %s", kind, text);
		if (whole_processes)
			add_process(target, task.pid);
		else
			add_thread(target, task.pid, id);
	}
	return true;
}

static bool add_user(struct target *target, const char *user, GError **error)
{
	guint64 uid;

	if (!g_ascii_string_to_unsigned(user, 10, 0, UINT_MAX, &uid, NULL)) {
		const struct passwd *entry = getpwnam(user);

		if (!entry)
			return fail(error, "there is no user '%s'", user);
		uid = entry->pw_uid;
	}

	g_autoptr(GArray) pids = proc_processes();

	for (size_t i = 0; i < pids->len; i++) {
		pid_t pid = g_array_index(pids, pid_t, i);
		struct proc_task task;

		if (pid != getpid() && proc_read_task(pid, &task) && task.uid == uid && proc_may_inspect(pid))
			add_process(target, pid);
	}
	return target->threads->len || fail(error, "the user '%s' has no process that we may watch", user);
}

static int compare_threads(const void *a, const void *b)
{
	const struct target_thread *first = a, *second = b;

	return first->pid != second->pid ? first->pid - second->pid : first->tid - second->tid;
}

/* A thread that was named twice would be sampled twice. */
static void sort_without_repeats(GArray *threads)
{
	struct target_thread *all = (void *)threads->data;
	size_t kept = 0;

	g_array_sort(threads, compare_threads);
	for (size_t i = 0; i < threads->len; i++)
		if (!kept || all[kept - 1].tid != all[i].tid)
			all[kept++] = all[i];
	g_array_set_size(threads, kept);
}

static bool choose_threads(struct target *target, const struct target_opts *opts, pid_t command_pid, GError **error)
{
	if (opts->pids || opts->tids || opts->user) {
		if (opts->cgroups)
			return fail(error, "-G watches whole CPUs, and cannot be combined with -p, -t or -u");
		/* As in perf, these override -a. */
		target->kind = TARGET_TASKS;
		target->threads_alone = !opts->pids && !opts->user;
		if (!add_tasks(target, opts->pids, true, error) || !add_tasks(target, opts->tids, false, error) ||
		    (opts->user && !add_user(target, opts->user, error)))
			return false;
		sort_without_repeats(target->threads);
	} else if (target_opts_name_any(opts) || !command_pid) {
		target->kind = TARGET_CPUS;
		add_thread(target, -1, -1);
	} else {
		target->kind = TARGET_COMMAND;
		add_thread(target, command_pid, command_pid);
	}
	return true;
}

static void clear_cgroup(void *element)
{
	struct target_cgroup *cgroup = element;

	g_free(cgroup->name);
	clear_fd(&cgroup->fd);
}

static bool open_cgroups(struct target *target, const GPtrArray *names, GError **error)
{
	for (size_t i = 0; names && i < names->len; i++) {
		const char *name = names->pdata[i];
		struct target_cgroup cgroup = { g_strdup(name), *name ? cgroups_open(name, error) : -1 };

		g_array_append_val(target->cgroups, cgroup);
		if (*name && cgroup.fd < 0)
			return false;
	}
	return true;
}

struct target *target_create(const struct target_opts *opts, pid_t command_pid, GError **error)
{
	OWNED(target) target = g_new0(struct target, 1);

	target->threads = g_array_new(FALSE, FALSE, sizeof(struct target_thread));
	target->cgroups = g_array_new(FALSE, FALSE, sizeof(struct target_cgroup));
	g_array_set_clear_func(target->cgroups, clear_cgroup);
	if (!choose_cpus(target, opts->cpus, error) || !choose_threads(target, opts, command_pid, error) ||
	    !open_cgroups(target, opts->cgroups, error))
		return NULL;
	return g_steal_pointer(&target);
}

void target_destroy(struct target *target)
{
	if (!target)
		return;
	g_clear_pointer(&target->cpus, g_array_unref);
	g_array_unref(target->threads);
	g_array_unref(target->cgroups);
	g_free(target);
}

const struct target_cgroup *target_cgroup_for(const struct target *target, size_t index)
{
	if (target->cgroups->len == 1)
		index = 0;
	if (index >= target->cgroups->len)
		return NULL;

	const struct target_cgroup *cgroup = &g_array_index(target->cgroups, struct target_cgroup, index);

	return cgroup->fd >= 0 ? cgroup : NULL;
}

static bool still_runs(const struct target *target, struct target_thread thread)
{
	struct proc_task task;

	if (!proc_read_task(target->threads_alone ? thread.tid : thread.pid, &task))
		return false;
	/* The first thread of a process may end before the others, and then stays as a zombie. */
	return !task.ended || (!target->threads_alone && task.thread_count > 1);
}

bool target_is_gone(struct target *target)
{
	if (target->kind != TARGET_TASKS)
		return false;
	for (; target->threads_gone < target->threads->len; target->threads_gone++)
		if (still_runs(target, g_array_index(target->threads, struct target_thread, target->threads_gone)))
			return false;
	return true;
}
