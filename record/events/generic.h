/* The events whose names are the same on every machine: hardware, cache, software and raw ones, and the tool's. */
#pragma once

#include "record/events/list.h"

/** Set @attr's type and config if @name is one of the kernel's generic events. */
bool generic_event_find(const char *name, struct perf_event_attr *attr);

/** The other name of a hardware or software event, or NULL. */
const char *generic_event_alias(const char *name);

/** Whether a cache has that operation at all; an instruction cache has no stores. */
bool cache_event_exists(uint64_t config);

const char *tool_event_name(enum tool_event tool);
enum tool_event tool_event_find(const char *name);

/** The type is one that only a core PMU serves. */
static inline bool type_is_generic_hardware(uint32_t type)
{
	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW;
}
