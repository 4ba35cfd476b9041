/* The distinct places that a recording's samples hit, by object: what needs names, build ids or archiving. */
#pragma once

#include "common/machine/machine.h"
#include "common/symbols/embedded_writer.h"
#include "format/sample.h"

struct hits;

struct hits *hits_create(void);
void hits_destroy(struct hits *hits);
DEFINE_OWNED(hits)

/** Refer to the like objects of another table from now on. */
void hits_move(struct hits *hits, struct object_table *objects);

/** Every address of @sample that a view may name: its ip, @chain, branches, and kernel pointers in a tracepoint. */
void hits_add_sample(struct hits *hits, struct machine *machine, const struct thread *thread,
		     const struct sample *sample, struct words chain);

/** The objects that were hit (const struct object), in the order of their first hit. The array stays with @hits. */
const GPtrArray *hits_objects(const struct hits *hits);

/** The struct hit in @object that no earlier call has returned, or NULL if there are none. */
GArray *hits_take(struct hits *hits, const struct object *object);
bool hits_pending(const struct hits *hits, const struct object *object);

/** Count @object among those that were hit, though in no place, if it has a build id. */
void hits_list_build_id(struct hits *hits, const struct object *object);

/** FEATURE_BUILD_ID for the objects that were hit. */
GBytes *hits_build_ids(const struct hits *hits);
