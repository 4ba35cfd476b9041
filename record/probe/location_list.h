/*
 * Choosing among the locations of a variable. Optimization leaves statements without instructions, so one address
 * stands for several moments, between which a variable may change. gcc numbers those moments, and calls them views.
 */
#pragma once

#include <elfutils/libdw.h>

#define LAST_VIEW UINT32_MAX

/** As dwarf_getlocation_addr() for one location: 1 if there is one, 0 if there is none, -1 for damage. */
int location_at(Dwarf_Die *variable, Dwarf_Attribute *location, Dwarf_Addr address, uint32_t view, Dwarf_Op **ops,
		size_t *count);
