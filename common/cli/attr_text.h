/* An event's attr in perf's words. */
#pragma once

#include "format/header.h"

/** Append the fields of @event's attr that are set, as ", name = value". @header, which names PMUs, may be NULL. Not
 * escaped. */
void attr_describe(GString *out, const struct header *header, const struct event *event);
