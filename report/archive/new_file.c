#include "report/archive/new_file.h"

#include "format/descriptor.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

static bool open_output(struct new_file *file, const struct input_opts *inputs, GError **error)
{
	bool is_standard = strcmp(file->path, "-") == 0;
	struct stat status;
	bool exists = !is_standard && stat(file->path, &status) == 0;

	if (!inputs_allow_output(inputs, file->path, error))
		return false;
	if (is_standard && isatty(STDOUT_FILENO))
		return fail(error, "standard output is a terminal; name a file with -o");
	file->is_stream = is_standard || (exists && !S_ISREG(status.st_mode));
	if (file->is_stream) {
		file->fd = is_standard ? dup(STDOUT_FILENO) : open(file->path, O_WRONLY | O_CLOEXEC);
	} else {
		file->temporary_path = g_strconcat(file->path, ".XXXXXX", NULL);
		file->fd = g_mkstemp_full(file->temporary_path, O_RDWR | O_CLOEXEC, 0600);
	}
	return file->fd >= 0 || fail_errno(error, "cannot write '%s'", file->path);
}

struct new_file *new_file_create(const char *path, const struct input_opts *inputs, GError **error)
{
	OWNED(new_file) file = g_new(struct new_file, 1);

	*file = (struct new_file){ .fd = -1, .path = path };
	return open_output(file, inputs, error) ? g_steal_pointer(&file) : NULL;
}

void new_file_destroy(struct new_file *file)
{
	if (!file)
		return;
	if (file->temporary_path && file->fd >= 0)
		unlink(file->temporary_path);
	clear_fd(&file->fd);
	g_free(file->temporary_path);
	g_free(file);
}

bool new_file_keep(struct new_file *file, GError **error)
{
	if (file->temporary_path && rename(file->temporary_path, file->path) < 0)
		return fail_errno(error, "cannot write '%s'", file->path);
	g_clear_pointer(&file->temporary_path, g_free);
	return true;
}
