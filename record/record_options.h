/* The command line of rec. */
#pragma once

#include "record/session/session.h"

struct record_opts {
	struct session_opts session;
	struct target_opts target;
	struct event_requests requests;
	struct sampling sampling;
	unsigned verbosity;
	bool dry_run;
};

/** Fills the zeroed @opts, all but the session's events. Exits on a bad command line. */
void record_opts_parse(struct record_opts *opts, int argc, char **argv);
void record_opts_deinit(struct record_opts *opts);

/** Into uint64_t bytes, from the value of -m. */
cli_parser ring_size_parse;

/** For session_opts.command_line: with the program's path first, where tools that read the header look for it. */
char **copy_command_line(int argc, char **argv);
