/*
 * Opening paths that anyone may have chosen. Merely opening a device or a FIFO can block or act, so a path is first
 * resolved to an O_PATH descriptor, and only that very file is opened, if it is a regular one. Symlinks are followed.
 *
 * Failures return -1 or NULL with errno set: ENOTSUP for what is no regular file, EWOULDBLOCK for a leased one.
 * A stalled mount can still block any of these.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

#define NO_ROOT (-1)

/** An O_PATH descriptor of the regular file at @path. With a @root_fd, neither the path nor a symlink can leave it. */
int safe_resolve(int root_fd, const char *path);

/** Open for reading the file behind @fd, which may be an O_PATH descriptor, and stays the caller's. */
int safe_reopen(int fd);

/** Both steps. */
int safe_open(int root_fd, const char *path);

/** The whole content of an open file, mapped read-only. NULL if it is empty or cannot be mapped. */
GBytes *safe_map(int fd);

/** safe_open(), then safe_map(). What cannot be mapped is read: for files of /proc and /sys whose paths we chose. */
GBytes *safe_load(int root_fd, const char *path);

/** The root of a living process, or a negative number. */
int safe_open_root(uint32_t pid);
