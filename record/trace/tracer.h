/* The kernel's side of `rec trace`: BPF programs that choose the calls and send them to a bpf-output event. */
#pragma once

#include "common/trace/syscalls/printer.h"
#include "record/events/list.h"

struct tracer_opts {
	const struct trace_opts *trace;
	struct syscall_table *table;
	const GArray *ignored_pids; /* unsigned */
	bool follows_children;
	bool verbose;
};

struct tracer;

/** Load the programs, and connect them to @channel, which must be open on every CPU. */
struct tracer *tracer_create(const struct tracer_opts *opts, const struct target *target,
			     const struct live_event *channel, GError **error);
void tracer_destroy(struct tracer *tracer);

/** Both need the channel enabled. Stopping sends the calls that have not returned, and says what was missed. */
bool tracer_start(struct tracer *tracer, GError **error);
void tracer_stop(struct tracer *tracer);
