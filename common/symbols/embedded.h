/*
 * The names that a recording carries in FEATURE_NAMES, as a source of symbols. Documentation/file-format.md has the
 * layout; common/symbols/embedded_writer.h makes it.
 */
#pragma once

#include "common/symbols/source.h"

#define EMBEDDED_VERSION 1
/* A unit that expands further is refused. */
#define EMBEDDED_UNIT_MAX_SIZE (256u << 20)
#define EMBEDDED_UNIT_MAX_RATIO 100

/** Never changes, so threads share it. */
struct embedded_names;

/** NULL if the recording has none. Of a damaged section, it has the units before the damage. */
struct embedded_names *embedded_names_create(const struct header *header);
void embedded_names_destroy(struct embedded_names *names);
DEFINE_OWNED(embedded_names)

/**
 * NULL if @names lacks the object. A lookup yields no frame for an offset that was not recorded, and one frame without
 * a function for an offset that was, and had no name.
 */
struct symbol_source *embedded_source_create(struct embedded_names *names, const struct object *object);

/** Append the bytes by which the section knows @object. */
void embedded_put_key(GByteArray *out, const struct object *object);
