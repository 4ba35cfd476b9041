/*
 * libtraceevent for one tracepoint, fenced in: the library trusts both formats and payloads, and ours come from a file.
 * Formats are vetted before they are used, and payloads are printed from a copy that no offset can leave.
 */
#pragma once

#include "common/trace/field.h"
#include "common/trace/tracepoints.h"
#include "common/trace/tracing_data.h"

struct traceevent;

/** NULL if the name or the fields of @format make no sense. @data must outlive it. */
struct traceevent *traceevent_create(const struct tracing_data *data, const struct format_text *format,
				     kernel_namer *namer, void *namer_data);
void traceevent_destroy(struct traceevent *library);

/** The name and the fields. Its print format is empty. */
struct tep_event *traceevent_event(const struct traceevent *library);

/** What follows "print fmt: ". */
const char *traceevent_print_format(const struct traceevent *library);

/**
 * The same fields with another print format, of one conversion. NULL if it cannot be parsed or is not safe to print.
 * The fields that it reads are added to @fields.
 */
struct tep_event *traceevent_parse(struct traceevent *library, const char *print_format, GPtrArray *fields);

/* These append escaped text. */
void traceevent_print(struct traceevent *library, const struct tep_event *event, struct span raw, GString *out);
void traceevent_print_field(struct traceevent *library, const struct tep_format_field *field, struct span raw,
			    GString *out);
