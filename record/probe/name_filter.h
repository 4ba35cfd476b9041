/* perf's filters on names: wildcards, joined with ! & | and parentheses. */
#pragma once

#include "format/error.h"

bool name_filter_check(const char *filter, GError **error);

/** @filter must have passed the check. */
bool name_filter_matches(const char *filter, const char *name);

/** For "group:event". A wildcard without a group matches the event's own name. */
bool name_filter_matches_event(const char *filter, const char *group, const char *event);
