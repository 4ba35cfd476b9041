/* Ownership of file descriptors. */
#pragma once

#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <unistd.h>

/** Close *@fd unless it is negative, and make it so. Keeps errno. */
static inline void clear_fd(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

/** Closes the variable at the end of its scope, unless g_steal_fd() has handed it on. */
#define AUTO_CLOSE __attribute__((cleanup(clear_fd)))

/** Write all of @bytes, across signals and short writes. On false, errno has the cause. */
static inline bool write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));

		if (written < 0)
			return false;
		done += written;
	}
	return true;
}

/** A file without a name in $TMPDIR, or -1. */
static inline int temporary_file_open(GError **error)
{
	g_autofree char *path = NULL;
	int fd = g_file_open_tmp("rep-XXXXXX", &path, error);

	if (fd >= 0)
		unlink(path);
	return fd;
}
