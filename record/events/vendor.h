/* The names that a CPU's maker gives its events, from libpfm4. The library is started by the first call. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

/** Fill in @attr's type and configs, and the exclusions if @name has libpfm4's own `:u=1` or the like. */
bool vendor_event_find(const char *name, struct perf_event_attr *attr);

typedef void vendor_visitor(void *context, const char *pmu, const char *name, const char *description);

/** Every event of the PMUs that this machine has, once for each unit mask. */
void vendor_events_visit(vendor_visitor *visit, void *context);
