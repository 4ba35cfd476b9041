/*
 * Which compilation units can mention a name. Decoding every entry of a large program takes seconds; scanning its
 * bytes for the few numbers that stand for the name takes a fraction of that. Chance matches only cost time.
 */
#pragma once

#include "common/objects/debug_info.h"

struct unit_filter;

/** For entries called @name, or @name with template arguments. @info must outlive it. */
struct unit_filter *unit_filter_create(const struct debug_info *info, const char *name);
void unit_filter_destroy(struct unit_filter *filter);
DEFINE_OWNED(unit_filter)

/** Whether the unit of @unit_entry may hold the name. */
bool unit_filter_may_name(const struct unit_filter *filter, Dwarf_Die *unit_entry);

/** Note an entry that has the name, for other units to refer to. */
void unit_filter_add_entry(struct unit_filter *filter, Dwarf_Die *entry);

/** Whether the unit may refer to one of those entries, as after link-time optimization or dwz. */
bool unit_filter_may_refer(const struct unit_filter *filter, Dwarf_Die *unit_entry);
