/* What to ask for instead, when the kernel refuses an event. */
#pragma once

#include "record/events/list.h"

/** Change @event after the errno @cause, and return what changed; or NULL if nothing is left to try. */
const char *fallback_apply(struct live_event *event, int cause, const struct event_list *list);

/** What @attr needs and this kernel is too old for, as "--all-cgroups needs Linux 5.7"; or NULL. */
const char *fallback_missing_feature(const struct perf_event_attr *attr);
