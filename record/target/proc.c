#include "record/target/proc.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

static GArray *numbered_entries(const char *path)
{
	GArray *numbers = g_array_new(FALSE, FALSE, sizeof(pid_t));
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		pid_t number = strtol(name, NULL, 10);

		if (number > 0)
			g_array_append_val(numbers, number);
	}
	return numbers;
}

GArray *proc_processes(void)
{
	return numbered_entries("/proc");
}

GArray *proc_threads(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);

	return numbered_entries(path);
}

const char *kernel_text_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? found + strlen(label) : "";
}

bool proc_read_task(pid_t tid, struct proc_task *task)
{
	g_autofree char *status = kernel_file_text("/proc/%d/status", tid);

	if (!status)
		return false;

	/* The kernel escapes newlines and backslashes in the name, so it cannot pose as a field. */
	const char *name_start = kernel_text_after(status, "Name:\t");
	g_autofree char *escaped = g_strndup(name_start, strcspn(name_start, "\n"));
	g_autofree char *name = g_strcompress(escaped);
	char state = *kernel_text_after(status, "\nState:\t");

	*task = (struct proc_task){
		.pid = strtol(kernel_text_after(status, "\nTgid:"), NULL, 10),
		.parent_pid = strtol(kernel_text_after(status, "\nPPid:"), NULL, 10),
		.uid = strtoul(kernel_text_after(status, "\nUid:"), NULL, 10),
		.thread_count = strtoul(kernel_text_after(status, "\nThreads:"), NULL, 10),
		.ended = state == 'Z' || state == 'X',
		.waiting = state != 'R',
	};
	g_strlcpy(task->name, name, sizeof(task->name));
	return task->pid > 0;
}

bool proc_may_inspect(pid_t tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/exe", tid);
	char first;

	return readlink(path, &first, sizeof(first)) >= 0 || errno != EACCES;
}

bool proc_match_namespace(void)
{
	g_autofree char *status = kernel_file_text("/proc/self/status");
	/* Our pid in each namespace, from that of /proc down to ours. */
	const char *pids = kernel_text_after(status ?: "", "\nNSpid:\t");

	if (status && pids[strcspn(pids, "\t\n")] != '\t')
		return true;
	return unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0 &&
	       mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0;
}

G_GNUC_PRINTF(1, 0) static char *read_text(const char *path_format, va_list arguments)
{
	g_autofree char *path = g_strdup_vprintf(path_format, arguments);
	char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

char *kernel_file_text(const char *path_format, ...)
{
	va_list arguments;

	va_start(arguments, path_format);
	char *text = read_text(path_format, arguments);
	va_end(arguments);
	return text;
}

int64_t kernel_file_number(int64_t fallback, const char *path_format, ...)
{
	va_list arguments;

	va_start(arguments, path_format);
	g_autofree char *text = read_text(path_format, arguments);
	va_end(arguments);
	return text && *text ? g_ascii_strtoll(text, NULL, 10) : fallback;
}
