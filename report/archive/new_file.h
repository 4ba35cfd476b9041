/* The output of a command that makes one file: it takes its name only when it is whole. */
#pragma once

#include "report/model/inputs.h"

struct new_file {
	int fd;
	bool is_stream; /* standard output, a pipe or a device, which is written as it is */
	const char *path;
	char *temporary_path;
};

/** "-" is standard output. Refuses to replace one of the inputs. */
struct new_file *new_file_create(const char *path, const struct input_opts *inputs, GError **error);
/** Removes it, unless it was kept. */
void new_file_destroy(struct new_file *file);
DEFINE_OWNED(new_file)

bool new_file_keep(struct new_file *file, GError **error);
