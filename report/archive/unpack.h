/*
 * Reads an archive in place: ours, or a tarball of `perf archive`. No member is ever written under its own name, so
 * none can land anywhere. Their contents go to one temporary file that has no name.
 */
#pragma once

#include "report/model/inputs.h"

/** Whether @path is a regular file, "-" or /dev/fd/N, and starts as a tarball or a compressed file does. */
bool is_archive(const char *path);

/** Add the archive's recordings to @inputs, and hand its binaries to their finder. */
bool archive_unpack(struct inputs *inputs, const char *path, GError **error);
