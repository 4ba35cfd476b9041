/*
 * The sources of one object, and which of them answers. What recordings carry comes first, so that a report is the same
 * on every machine and opens few files. This machine's files answer where they know more, and for the rest.
 *
 * For one thread at a time.
 */
#pragma once

#include "common/symbols/source.h"

struct object_sources;

struct object_sources *object_sources_create(const struct source_context *context, const struct object *object);
void object_sources_destroy(struct object_sources *sources);

/** Takes @source, which may be NULL. */
void object_sources_add_carried(struct object_sources *sources, struct symbol_source *source);

/** The source over this machine's files; NULL for an object that can have none. */
struct symbol_source *object_sources_local(struct object_sources *sources);

/* As the symbolizer's functions of these names. */
void object_sources_prepare(struct object_sources *sources, enum symbol_detail detail);
uint64_t object_sources_pin(struct object_sources *sources, uint64_t offset, uint64_t time);
size_t object_sources_lookup(struct object_sources *sources, uint64_t offset, enum symbol_detail detail,
			     struct frame frames[static FRAMES_MAX]);
struct naming object_sources_naming(struct object_sources *sources);
enum symbol_detail object_sources_detail(struct object_sources *sources);
