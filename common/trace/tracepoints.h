/*
 * The payloads of tracepoint samples as text and as fields, by the formats that a recording carries: perf's tracing
 * data or simpleperf's. A format is parsed when its event is first asked for. Each tracepoint, and the table
 * of them, is for one thread at a time.
 *
 * All text is escaped, and a payload too short for a field reads as zeros.
 */
#pragma once

#include "format/header.h"

struct tracepoints;
struct tracepoint;
struct tracepoint_field;

/** Names the kernel function at an address, for "%pS", and gives its start; NULL if there is none. */
typedef const char *kernel_namer(void *data, uint64_t runtime_addr, uint64_t *start);

/** Cheap. @header must outlive it, and may gain its tracing data later, as a pipe's does. @namer may be NULL. */
struct tracepoints *tracepoints_create(const struct header *header, kernel_namer *namer, void *namer_data);
void tracepoints_destroy(struct tracepoints *tracepoints);
DEFINE_OWNED(tracepoints)

/** NULL if @event is no tracepoint or the recording lacks its format. Fast enough to call for each sample. */
struct tracepoint *tracepoints_find(struct tracepoints *tracepoints, const struct event *event);

/** What to call any event, escaped: a tracepoint that the recording does not name is named from its format. */
char *tracepoints_event_name(struct tracepoints *tracepoints, const struct event *event);

/** "sched:sched_switch". */
const char *tracepoint_name(const struct tracepoint *tracepoint);

/** Append the payload as `perf script` shows it, which is also the value of the `trace` sort key. */
void tracepoint_print(struct tracepoint *tracepoint, struct span raw, GString *out);

/** Append the stored value of @only, without the event's format; if that is NULL, " NAME=VALUE" for each field. */
void tracepoint_print_raw(struct tracepoint *tracepoint, const struct tracepoint_field *only, struct span raw,
			  GString *out);

/** Whether printing it may call the kernel_namer. */
bool tracepoint_names_functions(const struct tracepoint *tracepoint);

/** Its own fields, in order, without the common_ ones. */
size_t tracepoint_field_count(const struct tracepoint *tracepoint);
const struct tracepoint_field *tracepoint_field_at(const struct tracepoint *tracepoint, size_t index);
/** Finds the common_ fields too. NULL if there is none. */
const struct tracepoint_field *tracepoint_find_field(const struct tracepoint *tracepoint, const char *name);

const char *tracepoint_field_name(const struct tracepoint_field *field);

/** The bytes of @field within @raw: equal bytes print alike, so they can key a cache. A string ends at its NUL. */
struct span tracepoint_field_bytes(const struct tracepoint *tracepoint, const struct tracepoint_field *field,
				   struct span raw);

/** Append the value as `perf report -s FIELD` shows it: as in tracepoint_print() where that has "FIELD=". */
void tracepoint_print_field(struct tracepoint *tracepoint, const struct tracepoint_field *field, struct span raw,
			    GString *out);
