/* The lines of `rec trace` and `rep trace`, in the layout of perf trace, from the records of a trace. */
#pragma once

#include "common/cli/options.h"
#include "common/trace/syscalls/stacks.h"
#include "common/trace/syscalls/table.h"

struct trace_opts {
	GPtrArray *calls; /* char *: patterns */
	bool only_failures;
	double least_duration_ms;
	uint64_t max_calls; /* 0 for no limit */
	bool only_summary, with_summary;
	bool absolute_times;
	const char *output_path;
};

/** What both commands take, for a struct trace_opts. */
extern const struct cli_option trace_options[];

void trace_opts_deinit(struct trace_opts *opts);

static inline uint64_t trace_least_duration_ns(const struct trace_opts *opts)
{
	return (uint64_t)MIN(opts->least_duration_ms * 1e6, 1e18);
}

/** The payload of FEATURE_SYSCALLS for a recording whose calls are the samples of @event. */
GBytes *trace_feature_make(const struct event *event);

struct trace_printer;

/** Fails unless @header is a trace's. @stacks may be NULL. The arguments must outlive it. */
struct trace_printer *trace_printer_create(const struct trace_opts *opts, const struct header *header,
					   struct syscall_table *table, struct stacks *stacks, GError **error);
void trace_printer_destroy(struct trace_printer *printer);
DEFINE_OWNED(trace_printer)

/** Takes records of any type, in time order. False once the last call that is wanted has been printed. */
bool trace_printer_add(struct trace_printer *printer, const struct record *record, GString *out);

/** Append the summary, if one is wanted. */
void trace_printer_finish(struct trace_printer *printer, GString *out);
