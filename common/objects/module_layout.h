/* Where an offset into an OBJECT_MODULE lies in the module's .ko file, which has sections but no addresses. */
#pragma once

#include "common/objects/binary.h"
#include "common/objects/object.h"

struct module_place {
	size_t section; /* its ELF index */
	uint64_t offset;
};

/**
 * An object that is one section needs only that section's name. For a whole module, as perf records it, the loader's
 * packing is worked out again, as far as it is certain. @file may be a separate debug file.
 */
bool module_place_find(const struct binary *file, const struct object *object, uint64_t offset,
		       struct module_place *place);

/** The code from @offset to the end of its section, not relocated; empty if there is none. */
struct span module_bytes_at(const struct binary *file, const struct object *object, uint64_t offset);

/**
 * What the instruction of @size bytes at @offset will refer to once it is relocated, as "symbol" or "symbol+0x10".
 * NULL if it has no relocation. Free it.
 */
char *module_reference_at(const struct binary *file, const struct object *object, uint64_t offset, size_t size);
