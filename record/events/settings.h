/* What a command line says about events: which ones, and what their samples hold. */
#pragma once

#include "common/cli/options.h"

/** The -e and --filter options, in order. Start from zeros. */
struct event_requests {
	GArray *items; /* struct event_request; NULL until the first -e */
};

struct event_request {
	const char *text;
	char *filter; /* or NULL */
};

void event_requests_deinit(struct event_requests *requests);
/** -e, --filter and --exclude-perf. Bind it to a struct event_requests. */
extern const struct cli_option event_request_options[];

enum call_graph_mode {
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF, /* user registers and a stack dump, with the kernel's frame-pointer chain as well */
	CALL_GRAPH_LBR,
};

struct call_graph {
	enum call_graph_mode mode;
	uint32_t dump_bytes; /* 0 if the user gave no size */
	uint16_t max_frames; /* 0 for the kernel's limit */
};

#define SAMPLING_DEFAULT_HZ 4000
#define SAMPLING_MAX_DUMP_BYTES 65528

/** Start from zeros. The terms of an event win over these. */
struct sampling {
	unsigned frequency_hz; /* 0 if the user gave none */
	uint64_t period;
	struct call_graph call_graph;
	bool strict_frequency;
	bool data_addresses, physical_addresses, data_page_size, code_page_size;
	bool per_thread_counts, raw, weight, transaction, sample_cpu, running_time, no_samples;
	enum cli_choice time, sample_period;
	bool no_inherit;
	bool all_user, all_kernel, user_callchains, kernel_callchains;
	bool cgroups;	 /* --all-cgroups */
	bool namespaces; /* NAMESPACES records */
	bool switch_events;
	bool no_bpf_events, no_build_id_mmap;
	uint64_t branch_filter, user_regs, intr_regs;
	bool has_clock;
	int clock; /* if has_clock; else CLOCK_MONOTONIC. SAMPLING_PERF_CLOCK is the kernel's own. */

	/* No option sets these: the caller does, before event_list_configure(). */
	unsigned default_frequency_hz; /* without -F and -c; 0 for SAMPLING_DEFAULT_HZ */
	uint32_t default_dump_bytes;   /* for events with a rate and no size of their own; 0 for 8192 */
	uint32_t rateless_dump_bytes;  /* likewise for tracepoints and other events with a period */
	uint32_t wakeup_bytes;	       /* wake a ring's reader at this fill; 0 for half the ring */
	bool starts_disabled;	       /* -D: the exec of a command enables only the side band */
};

#define SAMPLING_PERF_CLOCK (-1)

/** -F, -c, -g, --call-graph, -d and the others that shape samples. Bind it to a struct sampling. */
extern const struct cli_option sampling_options[];

/** The kernel's limit on a frequency. */
unsigned sampling_max_hz(void);

/** fp[,DEPTH], dwarf[,SIZE], lbr or no. */
bool call_graph_parse(const char *text, struct call_graph *call_graph, GError **error);
bool call_graph_parse_dump_size(const char *text, struct call_graph *call_graph, GError **error);
bool call_graph_parse_depth(const char *text, struct call_graph *call_graph, GError **error);

/** Into a uint64_t, from a list such as any_call,u. */
cli_parser branch_filter_parse;
