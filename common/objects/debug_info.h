/*
 * A libdw handle on some of a binary's DWARF. Left to itself, libdw inflates every debug section, and opens the files
 * that the DWARF names without any care. Here it sees only the sections that were chosen, already expanded.
 *
 * For one thread at a time. The binary must outlive it.
 */
#pragma once

#include "common/objects/binary.h"

#include <elfutils/libdw.h>

enum debug_parts {
	DEBUG_UNITS = 1,     /* the entries, with their strings and ranges */
	DEBUG_LINES = 2,     /* line tables */
	DEBUG_LOCATIONS = 4, /* location lists of variables */
	DEBUG_FRAMES = 8     /* .debug_frame, for debug_info_cfi() */
};

struct debug_info;

/** NULL if the binary has none of @parts. Relocations of an ET_REL file are not applied. */
struct debug_info *debug_info_create(const struct binary *binary, enum debug_parts parts);

/** For debug_info_cfi() alone. */
struct debug_info *debug_info_create_eh_frame(const struct binary *binary);

struct debug_section {
	const char *name; /* ".debug_info" */
	GBytes *bytes;	  /* NULL leaves the section out */
	uint64_t vaddr;	  /* of one that is loaded */
};

/** From sections that the caller has put together, in the class and byte order of @binary. Takes their bytes. */
struct debug_info *debug_info_assemble(const struct binary *binary, const struct debug_section *sections, size_t count);
void debug_info_destroy(struct debug_info *info);
DEFINE_OWNED(debug_info)

Dwarf *debug_info_dwarf(const struct debug_info *info);

/** The unwind tables, which belong to @info. NULL if there are none, or no @info. */
Dwarf_CFI *debug_info_cfi(const struct debug_info *info);

/** Empty if the handle does not have that section. */
struct span debug_info_section(const struct debug_info *info, const char *name);
