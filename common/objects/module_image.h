/*
 * A .ko file as if it were linked: every section has an address of its own, and the DWARF is relocated to match.
 * The addresses mean nothing outside the image. For one thread at a time.
 */
#pragma once

#include "common/objects/binary.h"

#include <elfutils/libdwfl.h>

struct module_image {
	const struct binary *file;
	uint64_t *section_addresses; /* by ELF index; UINT64_MAX for one that is never loaded */
	Dwfl *session;
	Dwfl_Module *module;
};

/** NULL if @file, which must outlive it, is no relocatable file. */
struct module_image *module_image_create(const struct binary *file);
void module_image_destroy(struct module_image *image);
DEFINE_OWNED(module_image)

/** Relocated on first use. NULL if there is none. */
Dwarf *module_image_dwarf(struct module_image *image);
