/* Tells which object a mapping record is of, from its path and from what the recording says elsewhere. */
#pragma once

#include "common/machine/address_space.h"

/** What a recording knows of its objects besides their mappings. */
struct identities {
	const struct header *header;
	GHashTable *build_ids; /* path -> struct build_id */
	char *kernel_path;     /* of the vmlinux that the recorder used, or NULL */
	bool content_hashes;   /* an inode generation above 32 bits is one: see NOTE_OBJECT_IDENTITY */
};

void identities_init(struct identities *identities, const struct header *header);
void identities_deinit(struct identities *identities);

/** Takes entries of FEATURE_BUILD_ID. */
void identities_add(struct identities *identities, struct cursor entries);

/** By the path and the permissions alone. A memfd is a file here, though it may turn out to hold JIT code. */
enum object_kind mapping_kind(const struct mmap_record *mmap);

/** Not yet interned, and without what a JIT object takes from its process. It borrows from @mmap and @path_buffer. */
struct object identities_describe(const struct identities *identities, const struct mmap_record *mmap,
				  GString *path_buffer);

/** The range of @mmap, with the offsets that the kind of @object calls for. */
struct mapping mapping_of(const struct mmap_record *mmap, const struct object *object);
