/* Running tasks, as /proc tells of them. A task may end at any moment, so absence is an ordinary result. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/** Every process (pid_t). */
GArray *proc_processes(void);

/** The threads of @pid (pid_t); empty if it is gone. */
GArray *proc_threads(pid_t pid);

struct proc_task {
	pid_t pid, parent_pid;
	uid_t uid;
	unsigned thread_count;
	bool ended; /* a zombie */
	bool waiting;
	char name[16];
};

bool proc_read_task(pid_t tid, struct proc_task *task);

/** False for another user's task, and for one of our own that guards its memory, such as ssh-agent. */
bool proc_may_inspect(pid_t tid);

/**
 * A process can be in a pid namespace and see the /proc of another, whose numbers mean other tasks. Then mount the
 * right one, for this process alone. Call it before there are threads. False, with errno, if that is not allowed.
 */
bool proc_match_namespace(void);

/** The text of a small file in /proc or /sys, without surrounding white space; NULL if it cannot be read. */
char *kernel_file_text(const char *path_format, ...) G_GNUC_PRINTF(1, 2);

/** The number that such a file starts with, or @fallback. */
int64_t kernel_file_number(int64_t fallback, const char *path_format, ...) G_GNUC_PRINTF(2, 3);

/** What follows @label in the text of such a file; "" if it has none. */
const char *kernel_text_after(const char *text, const char *label);
