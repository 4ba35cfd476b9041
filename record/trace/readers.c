#include "record/trace/readers.h"

#include "record/target/proc.h"

#include <unistd.h>

/* By the link's text, because a stat() of someone else's file can hang on a stalled mount. */
static char *descriptor_name(pid_t pid, int fd)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", pid, fd);

	return g_file_read_link(path, NULL) ?: g_strdup("");
}

static bool provides_a_terminal(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

	for (const char *number; folder && (number = g_dir_read_name(folder));) {
		g_autofree char *name = descriptor_name(pid, (int)g_ascii_strtoll(number, NULL, 10));

		if (g_str_equal(name, "/dev/ptmx") || g_str_equal(name, "/dev/pts/ptmx"))
			return true;
	}
	return false;
}

static void add_pipe_readers(GArray *pids, const char *pipe)
{
	g_autoptr(GArray) processes = proc_processes();

	for (size_t i = 0; i < processes->len; i++) {
		pid_t pid = g_array_index(processes, pid_t, i);
		g_autofree char *input = descriptor_name(pid, STDIN_FILENO);

		if (g_str_equal(input, pipe))
			g_array_append_val(pids, pid);
	}
}

void readers_add(GArray *pids, int fd)
{
	g_autofree char *output = descriptor_name(getpid(), fd);
	struct proc_task task;

	if (g_str_has_prefix(output, "pipe:"))
		add_pipe_readers(pids, output);
	else if (!isatty(fd))
		return;
	for (pid_t pid = getppid(); proc_read_task(pid, &task); pid = task.parent_pid)
		if (provides_a_terminal(pid))
			g_array_append_val(pids, pid);
}
