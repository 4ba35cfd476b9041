/*
 * The other half of a skeleton unit, from its .dwo file or from the program's .dwp. libdw would open that file with
 * no regard for safety or roots, so it is found here, and joined with the skeleton's addresses into a handle of its
 * own.
 */
#pragma once

#include "common/objects/debug_info.h"
#include "common/objects/finder.h"

struct split_dwarf;

/** @skeletons is the handle on the object's debug file. All three must outlive it. */
struct split_dwarf *split_dwarf_create(struct finder *finder, const struct object *object,
				       const struct debug_info *skeletons);
void split_dwarf_destroy(struct split_dwarf *split);

/** The name of the .dwo file, or NULL if @root is no skeleton. */
const char *split_dwarf_name(Dwarf_Die *root);

/** Find the unit that has the id of @skeleton. Its @root is valid as long as @split. */
bool split_dwarf_find(struct split_dwarf *split, Dwarf_Die *skeleton, Dwarf_Die *root);
