/*
 * The user's store of binaries and debug files by build id, which the finder searches.
 *
 * A process that changes it holds its lock. Files appear by rename and go by unlink, so readers need no lock.
 */
#pragma once

#include "common/objects/binary.h"
#include "format/error.h"

struct store_entry {
	char *id;     /* in hex */
	char *origin; /* the path that it was added from */
	uint64_t size_bytes;
	int64_t used_ns;
};

struct store;

/** Makes the store if there is none, and waits for its lock. */
struct store *store_open(GError **error);
void store_destroy(struct store *store);
DEFINE_OWNED(store)

/** The limit lasts until it is set again. */
bool store_set_limit(struct store *store, uint64_t size_bytes, GError **error);

/** A copy of @file, which must have a build id and fit the limit. Of two of one kind and id, the larger stays. */
bool store_add(struct store *store, const struct binary *file, const char *origin, GError **error);

/** struct store_entry, the most recently used first. The caller frees the array. */
GArray *store_list(const struct store *store);

bool store_remove(struct store *store, const char *id, GError **error);

/** Remove what interrupted writers left, and then the least recently used entries, until the rest fits the limit. */
bool store_prune(struct store *store, GError **error);

/** Note that the file at @path was used, if it lies in the store. */
void store_note_use(const char *path);
