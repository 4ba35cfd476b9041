/*
 * One recording, from opening its events to closing its file. rec and rec trace differ in what they hand it.
 *
 *	rings -> drain threads -> bounded queue -> the calling thread: order, unwind -> file, or callback
 *
 * It adds an event of its own for side-band records, and describes what was running before it began.
 */
#pragma once

#include "format/record.h"
#include "record/target/target.h"

struct event_list;
struct session;

/** Any may be NULL. All run on the thread of session_run(). */
struct session_hooks {
	void *context;
	/** The events are open and mapped, and still disabled. @header has them, and may be given features. */
	bool (*opened)(void *context, const struct target *target, struct header *header, GError **error);
	/** The events are enabled, and the command is about to run. */
	bool (*enabled)(void *context, GError **error);
	/** The events are about to be disabled. */
	void (*disabling)(void *context);
	/** Without an output path: every record, in time order and unwound. Return false to end the recording. */
	bool (*record)(void *context, const struct record *record);
	/** No more records are ready for now. */
	void (*idle)(void *context);
};

struct session_opts {
	struct event_list *events; /* with their attrs shaped, and not yet open */
	const struct target_opts *target;
	char **command;	     /* NULL or empty for none */
	char **command_line; /* ours, for the header */
	const char *output;  /* "-" for standard output; NULL to use hooks.record */
	int zstd_level;
	uint64_t ring_bytes; /* per CPU; 0 chooses */
	bool quiet;	     /* no closing line */
	struct session_hooks hooks;
};

/** Record until the command or the target ends, or a signal or a hook says so. Says what went wrong; returns the
 * status. */
int session_run(const struct session_opts *opts);
