/*
 * Probes for one recording: -e 'uprobe:PROGRAM:PLACE ARGUMENT...' and -e 'kprobe:[MODULE:]PLACE ARGUMENT...'.
 *
 * They are tracepoints, which fire only while an event is open on them, so none stays active when rec dies. Their
 * definitions are removed by temporary_probe_destroy() or, if rec is killed, by a process that outlives it.
 */
#pragma once

#include "format/error.h"
#include "format/scope.h"

struct temporary_probe {
	GPtrArray *tracepoints; /* char *: "system:name", one for each function or marker that matched */
	GPtrArray *names;	/* char *: what to call the event of each, such as "probe_server:parse" */
	struct temporary_probe_private *private;
};

/** Whether @event starts with uprobe:, uretprobe:, kprobe: or kretprobe:. */
bool temporary_probe_is_meant(const char *event);

/** Define the probes of @event, or none of them. */
struct temporary_probe *temporary_probe_create(const char *event, GError **error);

/** Close the events first. */
void temporary_probe_destroy(struct temporary_probe *probe);
DEFINE_OWNED(temporary_probe)
