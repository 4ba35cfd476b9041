/* Why the kernel refused an event, and what would change its mind. */
#pragma once

#include "record/events/list.h"

/** Set @error for the errno @cause, which opening @event on @place gave, and return false. */
bool refusal_explain(const struct live_event *event, const struct event_descriptor *place, int cause, GError **error);
