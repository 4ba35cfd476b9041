/* The processes that carry our output to the user. Each of their calls would make a line for them to carry. */
#pragma once

#include <glib.h>

/** Append to @pids (pid_t) those that read the pipe @fd, and the terminal emulators and sshd that we run under. */
void readers_add(GArray *pids, int fd);
