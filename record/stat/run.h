/* Counting, from opening the events to printing the result. */
#pragma once

#include "record/stat/print.h"

struct run_opts {
	struct target_opts target;
	struct tally_opts tally;
	char **command;		 /* empty for none */
	GPtrArray *bpf_programs; /* char *; or NULL */
	const char *control;
	unsigned repeats; /* 0 until a signal */
	unsigned interval_ms, interval_count, timeout_ms;
	int delay_ms; /* negative to wait for --control */
	bool no_inherit;
};

/** Says what went wrong. Returns the exit status, which is the command's. */
int stat_run(const struct run_opts *opts, struct event_list *events, struct printer *printer);
