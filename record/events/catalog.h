/* Every event that can be named on this machine, for `rec list` and for suggestions. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum event_kind {
	KIND_HARDWARE,
	KIND_CACHE,
	KIND_SOFTWARE,
	KIND_TOOL,
	KIND_PMU,
	KIND_VENDOR,
	KIND_TRACEPOINT,
	KIND_COUNT,
};

/** Its strings last as long as the visit. */
struct catalog_entry {
	enum event_kind kind;
	const char *name;
	const char *alias, *pmu, *encoding, *description; /* any may be NULL */
	uint32_t type;					  /* with config, only for the kernel's generic events */
	uint64_t config;
};

typedef void catalog_visitor(void *context, const struct catalog_entry *entry);

/** Whether the CPU has a generic or a vendor's event is not checked. Only tracepoints can fail. */
bool catalog_visit(enum event_kind kind, const GPtrArray *pmus, catalog_visitor *visitor, void *context,
		   GError **error);

/** "; did you mean ...?", or "". */
char *catalog_suggest(const char *typed, const GPtrArray *pmus);
