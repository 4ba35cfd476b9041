/* What the terms between an event's slashes, and the modifiers after them, do to it. */
#pragma once

#include "record/events/pmu.h"

/** @terms may be NULL. Where @event has a PMU, a term may also be one of its fields or events. */
bool terms_apply(const GPtrArray *terms, struct live_event *event, GError **error);

/** Make @event its PMU's event @name, which has @encoding. @typed, or NULL, are the terms that will follow. */
bool terms_apply_encoding(const char *name, const char *encoding, const GPtrArray *typed, struct live_event *event,
			  GError **error);

bool modifiers_apply(const char *letters, struct live_event *event, GError **error);

/** Add @letter to the modifiers that end @event's name. */
void live_event_add_modifier(struct live_event *event, char letter);
