/* Writes a tar file, compressed with zstd on every core. The first failure sticks. */
#pragma once

#include "format/error.h"
#include "format/scope.h"

enum tarball_content {
	CONTENT_RECORDING,
	CONTENT_CODE
};

struct tarball;

/** @fd stays the caller's. */
struct tarball *tarball_create(int fd, GError **error);
void tarball_destroy(struct tarball *tarball);
DEFINE_OWNED(tarball)

/** A name that was added before is passed over. Add each kind of content in one run, as it has its own settings. */
void tarball_add_file(struct tarball *tarball, const char *name, GBytes *bytes, enum tarball_content content);
void tarball_add_link(struct tarball *tarball, const char *name, const char *target);

/** Fails too if it would be past the limits for reading it. */
bool tarball_finish(struct tarball *tarball, GError **error);
