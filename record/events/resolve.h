/* From one phrase of -e to the events that it means on this machine. */
#pragma once

#include "record/events/syntax.h"

struct event_list;

/**
 * Append to @events (struct live_event), with terms and modifiers applied. A wildcard, a hybrid CPU or a PMU with
 * several instances gives more than one. @group_modifiers add to the phrase's own.
 */
bool phrase_resolve(const struct phrase *phrase, const char *group_modifiers, struct event_list *list,
		    GPtrArray *events, GError **error);
