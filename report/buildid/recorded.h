/* The binaries that recordings speak of. */
#pragma once

#include "report/model/inputs.h"

/**
 * The objects (const struct object *) that the headers of @inputs list, one for each build id and path. With
 * @sampled_only, or where a header lists none, those that a sample or its stack is in, with or without a build id.
 */
GPtrArray *recorded_objects(struct inputs *inputs, bool sampled_only, GError **error);

/** The path as perf lists it. */
const char *recorded_path(const struct object *object);
