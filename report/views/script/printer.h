/* The lines of `rep script` for one recording, in perf's layout. */
#pragma once

#include "common/trace/payload.h"
#include "common/trace/tracepoints.h"
#include "report/model/stream.h"
#include "report/views/raw/header.h"
#include "report/views/script/weaver.h"

struct printer_opts {
	struct field_choice fields;
	bool nanoseconds, since_start, since_previous;
	bool latency; /* shorter columns */
	bool hide_call_graphs;
	bool full_source_paths;
	GPtrArray *last_symbols;
};

/** How one event's samples are printed. */
struct event_layout {
	field_set fields;
	GString *name;		 /* padded to the longest, with its colon */
	struct text_memo period; /* and the name after it */
	bool shows_chain;
	struct places *frames, *ip, *data, *branches; /* NULL where the fields have no use for them */
	struct payload_type *payload_type;
};

/** The start of the lines of one task on one CPU, up to the time. */
struct task_label {
	const struct event_layout *layout;
	const char *comm;
	int32_t pid, tid, cpu;
	uint32_t size;
	char text[48];
};

#define TASK_LABELS 256

struct printer {
	const struct printer_opts *opts;
	struct inputs *inputs;
	struct stream *stream;
	const struct header *header;
	struct tracepoints *tracepoints;
	GPtrArray *layouts;	 /* struct event_layout, by the event's index */
	GPtrArray *place_tables; /* struct places, which layouts share */
	struct clock_reference clock;
	uint16_t elf_machine;
	uint64_t first_time, previous_time;
	struct text_memo seconds;
	size_t data_source_width;		    /* the widest so far */
	struct task_label task_labels[TASK_LABELS]; /* the latest, by hash */
};

/** Fails if an event lacks a field that the user named. The arguments must outlive it. */
struct printer *printer_create(const struct printer_opts *opts, struct inputs *inputs, struct stream *stream,
			       GError **error);
void printer_destroy(struct printer *printer);
DEFINE_OWNED(printer)

/** Lay out the events that the header has gained, as a pipe's may at any time. */
bool printer_learn_events(struct printer *printer, GError **error);

static inline struct event_layout *printer_layout(const struct printer *printer, const struct event *event)
{
	return printer->layouts->pdata[event->index];
}

/* Both need the layout of the record's event. */
void printer_print_sample(struct printer *printer, const struct stream_item *item, struct weft *weft);
void printer_print_record(struct printer *printer, const struct record *record, GString *out);
