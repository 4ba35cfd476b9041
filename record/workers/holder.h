/*
 * Takes hold of mapped files as soon as the kernel announces them, and lets go once nothing maps them. Holding a file
 * pins deleted data and blocks umount, so their number is capped. Safe to use from several threads.
 */
#pragma once

#include "common/objects/object.h"
#include "record/workers/hold.h"

struct holder;

/** With @keeps false it only reads identities. */
struct holder *holder_create(bool keeps);
void holder_destroy(struct holder *holder);

/** Takes records of any type, in any order, and waits for no file. */
void holder_notice(struct holder *holder, const struct record *record);

/**
 * Give a mapping that was noticed without a build id the file's own, or else its content hash as the inode's
 * generation. Waits for the opener, for a few seconds at most. False if @mmap stays as it is.
 */
bool holder_identify(struct holder *holder, struct mmap_record *mmap, uint64_t time);

/** A new reference to the hold on a file, a JIT or the vdso of another word size; or NULL. Waits likewise. */
struct hold *holder_get(struct holder *holder, const struct object *object);

/**
 * The kernel's copy of a stack stops at a page that was never touched, as in a large buffer. Reading such pages maps
 * the shared page of zeros there, so that later copies go through. Does not wait. @context is a holder.
 */
void holder_fill_stack(void *context, uint32_t tid, uint64_t start, uint64_t size);

/**
 * Letting go takes three steps: mark the objects that are mapped, name those that are sampled and idle, release.
 * A file is idle if neither a mark nor a notice came since @idle_since_us, and no mapping of it is newer than @time.
 */
struct idleness {
	int64_t idle_since_us;
	uint64_t time; /* of the latest record that was processed */
};
void holder_mark_mapped(struct holder *holder, const struct object *object);
bool holder_is_idle(struct holder *holder, const struct object *object, struct idleness idleness);
/** Returns whether it let go of anything that holder_get() has handed out. */
bool holder_release_idle(struct holder *holder, struct idleness idleness);
