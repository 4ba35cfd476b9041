/* Small steps through DWARF entries, which libdw leaves to its callers. */
#pragma once

#include "common/symbols/dwarf_links.h"

#include <glib.h>

/** Deeper nesting than this is taken for damage. */
#define ENTRY_DEPTH_MAX 256

#define FOR_EACH_CHILD(child, parent)                                                                                  \
	for (Dwarf_Die child, *more = dwarf_child(parent, &(child)) == 0 ? &(child) : NULL; more;                      \
	     more = dwarf_siblingof(&(child), &(child)) == 0 ? more : NULL)

/** Step *@unit, NULL at first, to the next unit, and give its top entry: for a split unit, that in the .dwo file. */
bool unit_next(Dwarf *dwarf, Dwarf_CU **unit, Dwarf_Die *entry);

bool unit_is_c(Dwarf_Die *unit_entry);

/** These look at the entry's abstract origin and declaration too. */
Dwarf_Attribute *entry_attribute(Dwarf_Die *entry, unsigned attribute, Dwarf_Attribute *found);
bool entry_has(Dwarf_Die *entry, unsigned attribute);
const char *entry_name(Dwarf_Die *entry);
bool entry_number(Dwarf_Die *entry, unsigned attribute, Dwarf_Word *value);
bool entry_reference(Dwarf_Die *entry, unsigned attribute, Dwarf_Die *target);
bool entry_is_named(Dwarf_Die *entry, const char *name);
bool entry_is_flagged(Dwarf_Die *entry, unsigned attribute);
/** 0 and NULL if unknown. */
unsigned entry_line(Dwarf_Die *entry);
const char *entry_file(Dwarf_Die *entry);

/** Where a function or an inlined copy is entered. False for one without code. */
bool entry_start(Dwarf_Die *entry, Dwarf_Addr *address);

/** Whether @address is in the entry's code, or is its start: an inlined copy may begin outside its ranges. */
bool entry_covers(Dwarf_Die *entry, Dwarf_Addr address);

/** With its namespaces and classes. Free it. */
char *entry_full_name(Dwarf_Die *entry);

/** Every function of a unit that has code (Dwarf_Die). */
GArray *unit_functions(Dwarf_Die *unit_entry);

/** Whether @wanted, which may have wildcards, is the end of @path. */
bool path_has_tail(const char *path, const char *wanted);

/** One unit may spell a path in two ways, and another unit in a third. NULL equals nothing. */
bool same_file(const char *a, const char *b);
