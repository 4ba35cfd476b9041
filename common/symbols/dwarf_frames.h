/* Address -> inline chain and lines, from DWARF. A unit is indexed on first use. For one thread at a time. */
#pragma once

#include "common/objects/debug_info.h"
#include "common/symbols/source.h"

struct dwarf_frames;

/** From the object's debug file, with its dwz and split parts. NULL if it has no DWARF. */
struct dwarf_frames *dwarf_frames_create(struct finder *finder, const struct object *object,
					 struct function_pool *pool);
/** From a handle that the caller keeps, such as libdwfl's on a relocated module. */
struct dwarf_frames *dwarf_frames_over(Dwarf *dwarf, struct function_pool *pool);
void dwarf_frames_destroy(struct dwarf_frames *index);
DEFINE_OWNED(dwarf_frames)

/**
 * Fill @frames for @vaddr, an address as the DWARF has it, and return how many: the inlined functions, innermost first,
 * then @function, the symbol that holds it. @index may be NULL, which gives that last frame alone.
 */
size_t dwarf_frames_lookup(struct dwarf_frames *index, uint64_t vaddr, const struct function *function,
			   enum symbol_detail detail, struct frame frames[static FRAMES_MAX]);

/** Open the DWARF now instead of at the first lookup. */
void dwarf_frames_prepare(struct dwarf_frames *index, enum symbol_detail detail);

/** One clause on a part of the DWARF that lookups so far had to do without, or NULL. */
const char *dwarf_frames_lack(const struct dwarf_frames *index);
