/* The command that is measured. It is forked early and held before its exec, so that events can be opened on it. */
#pragma once

#include "format/error.h"
#include "format/scope.h"

#include <sys/resource.h>
#include <sys/types.h>

/** The shell's statuses for a command that cannot be run. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

struct workload_opts {
	bool output_to_stderr; /* our standard output carries the recording */
};

struct workload;

/** Call it before raising limits, which the command must not inherit. @opts may be NULL. */
struct workload *workload_create(char *const *argv, const struct workload_opts *opts, GError **error);
/** A command that is still held never runs. One that runs is left alone. */
void workload_destroy(struct workload *workload);
DEFINE_OWNED(workload)

pid_t workload_pid(const struct workload *workload);

/** Let it exec, and wait until it has. If that fails, workload_status() gives the status to exit with. */
bool workload_start(struct workload *workload, GError **error);

/** Does not wait. Ask whenever SIGCHLD arrives. */
bool workload_has_ended(struct workload *workload);

/** Send it @signal, unless it has ended. Does not wait. */
void workload_signal(struct workload *workload, int signal);

/** Send it @signal, unless that is 0 or it has ended, and wait for its end. */
void workload_stop(struct workload *workload, int signal);

/** Once it has ended: its exit status, or 128 plus the signal that killed it; but 0 if that was workload_stop()'s. */
int workload_status(const struct workload *workload);
/** The signal that killed it, or 0. */
int workload_fatal_signal(const struct workload *workload);
const struct rusage *workload_usage(const struct workload *workload);
