/*
 * The files of a recording: their names, their rotation, and the line that reports each.
 *
 * A file is made under a hidden name, and takes the output's name only once the recording has started and the file is
 * readable. A rotated file is hidden again while it gets its names, and then takes its time-stamped name in one step.
 */
#pragma once

#include "record/workers/pipeline.h"

struct output_opts {
	const char *path; /* "-" for standard output */
	int zstd_level;
	bool rotates;	       /* on SIGUSR2, and: */
	uint64_t switch_bytes; /* 0 for never */
	uint64_t switch_ns;
	unsigned max_files; /* 0 keeps all */
	bool timestamp_name;
	uint64_t max_bytes; /* of all files; 0 for no limit */
	bool overwrite;	    /* write only the latest samples, and only at a rotation and at the end */
};

struct destination;

/** Fails now if the output cannot be written. Waits for a reader if it is a FIFO. @opts must outlive it. */
struct destination *destination_create(const struct output_opts *opts, bool quiet, GError **error);
/** After the pipeline has finished. */
void destination_destroy(struct destination *destination);

/** Whether the recording goes where the command's standard output would. */
bool destination_is_stdout(const struct destination *destination);

/** Send the pipeline's records to a new file from here on. */
bool destination_begin_file(struct destination *destination, struct pipeline *pipeline, GError **error);

/** Whether the latest file still waits for destination_publish(). */
bool destination_is_hidden(const struct destination *destination);

/** Give the latest file the output's name; an earlier file of that name becomes NAME.old. */
void destination_publish(struct destination *destination);

/** The latest file is about to be ended, by the next one or by the caller: settle its final name. */
void destination_retire_file(struct destination *destination);

/** The recording never started: the latest file is to be removed when it has been ended. */
void destination_discard_file(struct destination *destination);

uint64_t destination_finished_bytes(struct destination *destination);

/** Whether a file could not be written or named. That has been said. */
bool destination_failed(struct destination *destination);
