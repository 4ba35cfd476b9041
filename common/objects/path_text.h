/* An object's path in perf's words. */
#pragma once

#include "common/objects/object.h"

/** The recorded path of @object as perf shows it in full, escaped. */
void object_path_describe(GString *out, const struct object *object);
