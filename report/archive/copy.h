/* Reads one of the inputs through the rewriter, to see what it hit or to write it anew as one whole file. */
#pragma once

#include "common/rewrite/rewriter.h"
#include "report/model/inputs.h"

struct copy_opts {
	int fd; /* -1 to write nothing */
	bool pipe;
	bool unwind; /* and so drop the stack dumps */
	bool embed;
};

/** Returns what the samples hit, and how many there are. Says where a damaged input ends. */
struct hits *copy_recording(struct inputs *inputs, size_t index, const struct copy_opts *opts, uint64_t *samples,
			    GError **error);

/** All of a command that turns one recording into another at @path. The descriptor of @opts is filled in. */
bool copy_to_file(const struct input_opts *input, const char *path, struct copy_opts opts, GError **error);
