/*
 * One recording, from opening its events to closing its file. rec and rec trace differ in what they hand it.
 *
 *	rings -> drain threads -> feed -> pipeline: order, unwind -> files, or a callback
 *
 * It adds an event of its own for side-band records, and describes what was running before it began. The calling
 * thread only steers: it waits for signals, control commands and deadlines.
 */
#pragma once

#include "record/describe/running.h"
#include "record/events/list.h"
#include "record/session/destination.h"

/** Any may be NULL. */
struct session_hooks {
	void *context;
	/** The attrs are shaped, and may be changed before they are opened. */
	bool (*configured)(void *context, struct event_list *events, GError **error);
	/** The events are open and mapped, and still disabled. @header has them, and may be given features. */
	bool (*opened)(void *context, const struct target *target, struct header *header, GError **error);
	/** The events are enabled, and the command is about to run. */
	bool (*enabled)(void *context, GError **error);
	/** The events are about to be disabled for good. */
	void (*disabling)(void *context);
	/** On the pipeline's thread: every record, in time order and unwound. Return false to end the recording. */
	bool (*record)(void *context, const struct record *record);
	/** On the pipeline's thread: no more records are ready for now. */
	void (*idle)(void *context);
};

struct session_opts {
	struct event_list *events; /* parsed, and not yet configured */
	struct sampling *sampling; /* the session fills in its defaults */
	const struct target_opts *target;
	char **command;		   /* NULL or empty for none */
	char **command_line;	   /* ours, for the header */
	struct output_opts output; /* a NULL path writes no file */
	enum embed_level embed;
	bool off_cpu, keep_stacks, join_stacks, no_build_ids, all_build_ids;
	struct synthesis_opts synthesis;
	uint64_t ring_bytes; /* per CPU; 0 chooses */
	unsigned drain_threads, realtime_priority;
	GArray *toggles_ms;  /* unsigned, rising; or NULL. The events start disabled, and change at each. */
	const char *control; /* see control_create(); or NULL */
	bool quiet;	     /* say nothing but errors */
	struct session_hooks hooks;
};

/**
 * Record until the command or the target ends, or a signal, a limit or a hook says so.
 * Says what went wrong, and returns the exit status.
 */
int session_run(const struct session_opts *opts);
