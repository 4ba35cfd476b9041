#include "common/objects/safe_open.h"

#include "format/descriptor.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* Some files of /proc have no end. */
#define READ_LIMIT_BYTES (256u << 20)
#define RESOLVE_ATTEMPTS 8

static bool is_regular(int fd)
{
	struct stat status;

	if (fstat(fd, &status) < 0)
		return false;
	if (!S_ISREG(status.st_mode))
		errno = ENOTSUP;
	return S_ISREG(status.st_mode);
}

static int resolve_in_root(int root_fd, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	int fd, attempts = 0;

	/* The kernel gives up on ".." when a rename anywhere raced with it. */
	do
		fd = syscall(SYS_openat2, root_fd, path, &how, sizeof(how));
	while (fd < 0 && errno == EAGAIN && ++attempts < RESOLVE_ATTEMPTS);
	return fd;
}

int safe_resolve(int root_fd, const char *path)
{
	AUTO_CLOSE int fd = root_fd == NO_ROOT ? open(path, O_PATH | O_CLOEXEC) : resolve_in_root(root_fd, path);

	return fd >= 0 && is_regular(fd) ? g_steal_fd(&fd) : -1;
}

int safe_reopen(int fd)
{
	char link[32];

	if (!is_regular(fd))
		return -1;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	/* Without O_NONBLOCK, open() waits for the holder of a lease. */
	return open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

int safe_open(int root_fd, const char *path)
{
	AUTO_CLOSE int resolved = safe_resolve(root_fd, path);

	return resolved < 0 ? -1 : safe_reopen(resolved);
}

static GBytes *read_to_end(int fd)
{
	g_autoptr(GByteArray) content = g_byte_array_new();
	uint8_t chunk[1 << 16];
	ssize_t size;

	while ((size = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)))) > 0) {
		if (content->len >= READ_LIMIT_BYTES) {
			errno = EFBIG;
			return NULL;
		}
		g_byte_array_append(content, chunk, size);
	}
	return size < 0 ? NULL : g_byte_array_free_to_bytes(g_steal_pointer(&content));
}

GBytes *safe_map(int fd)
{
	g_autoptr(GMappedFile) mapping = g_mapped_file_new_from_fd(fd, FALSE, NULL);

	return mapping && g_mapped_file_get_length(mapping) ? g_mapped_file_get_bytes(mapping) : NULL;
}

GBytes *safe_load(int root_fd, const char *path)
{
	AUTO_CLOSE int fd = safe_open(root_fd, path);

	return fd < 0 ? NULL : safe_map(fd) ?: read_to_end(fd);
}

int safe_open_root(uint32_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/root", pid);

	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}
