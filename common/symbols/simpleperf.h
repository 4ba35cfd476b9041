/* The symbols that Android's simpleperf, and OpenHarmony's hiperf after it, embed in a recording, for each file that
 * was hit. */
#pragma once

#include "common/symbols/source.h"
#include "format/header.h"

/** Never changes, so threads share it. */
struct simpleperf_names;

/** NULL if the recording has none. Of a damaged section, it has the files before the damage. */
struct simpleperf_names *simpleperf_names_create(const struct header *header);
void simpleperf_names_destroy(struct simpleperf_names *names);

/** NULL if @names lacks the object. */
struct symbol_source *simpleperf_source_create(const struct simpleperf_names *names, const struct object *object);
