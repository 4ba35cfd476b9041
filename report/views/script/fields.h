/* Which fields `rep script` prints: perf's defaults for each kind of event, as -F changes them. */
#pragma once

#include "common/cli/options.h"
#include "format/header.h"

enum field {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_CPU = 1 << 3,
	FIELD_MISC = 1 << 4,
	FIELD_TOD = 1 << 5,
	FIELD_TIME = 1 << 6,
	FIELD_PERIOD = 1 << 7,
	FIELD_EVENT = 1 << 8,
	FIELD_FLAGS = 1 << 9,
	FIELD_TRACE = 1 << 10,
	FIELD_ADDR = 1 << 11,
	FIELD_DATA_SRC = 1 << 12,
	FIELD_WEIGHT = 1 << 13,
	FIELD_INS_LAT = 1 << 14,
	FIELD_RETIRE_LAT = 1 << 15,
	FIELD_CGROUP = 1 << 16,
	FIELD_IP = 1 << 17,
	FIELD_SYM = 1 << 18,
	FIELD_SYMOFF = 1 << 19,
	FIELD_DSO = 1 << 20,
	FIELD_DSOFF = 1 << 21,
	FIELD_SRCLINE = 1 << 22,
	FIELD_IREGS = 1 << 23,
	FIELD_UREGS = 1 << 24,
	FIELD_BRSTACK = 1 << 25,
	FIELD_BRSTACKSYM = 1 << 26,
	FIELD_BRSTACKOFF = 1 << 27,
	FIELD_BPF_OUTPUT = 1 << 28,
	FIELD_PHYS_ADDR = 1 << 29,
	FIELD_DATA_PAGE_SIZE = 1 << 30,
};
/* Past what an enum holds. */
#define FIELD_CODE_PAGE_SIZE (UINT64_C(1) << 31)

typedef uint64_t field_set;

enum event_class {
	CLASS_HARDWARE,
	CLASS_SOFTWARE,
	CLASS_TRACEPOINT,
	CLASS_RAW,
	CLASS_BREAKPOINT,
	CLASS_SYNTHESIZED, /* by a decoder of hardware traces, so never by us */
	CLASS_OTHER,
	CLASS_COUNT
};

/** All zero gives the defaults. */
struct field_choice {
	struct {
		bool replaces_defaults;
		field_set added, removed;
	} classes[CLASS_COUNT];
};

/** -F, for a struct field_choice. */
cli_parser field_choice_parse;

/** Whether some kind of event could get @field. */
bool field_choice_may_print(const struct field_choice *choice, field_set field);

/** The fields to print for @event. Fails if its samples lack one that the user named. */
bool field_choice_resolve(const struct field_choice *choice, const struct header *header, const struct event *event,
			  bool call_graphs, field_set *fields, GError **error);
