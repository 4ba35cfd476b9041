/*
 * Which compilation units can mention a name. Decoding every entry of a large program takes seconds; scanning its
 * bytes for the few numbers that stand for the name takes a fraction of that. Chance matches only cost time.
 */
#pragma once

#include "record/probe/image.h"

struct unit_filter;

enum filtered_names {
	ENTRY_NAMES, /* with or without template arguments */
	FILE_NAMES   /* the last part of a source file's path */
};

/** For an image whose DWARF is open. NULL where every unit has to be searched, as for a name with wildcards. */
struct unit_filter *unit_filter_create(const struct probe_image *image, const char *name, enum filtered_names names);
void unit_filter_destroy(struct unit_filter *filter);
DEFINE_OWNED(unit_filter)

/** Whether the unit of @unit_entry may hold the name. */
bool unit_filter_may_name(const struct unit_filter *filter, Dwarf_Die *unit_entry);

/** Whether its line table may, for FILE_NAMES. */
bool unit_filter_may_have_file(const struct unit_filter *filter, Dwarf_Die *unit_entry);

/** Note an entry that has the name, for other units to refer to. */
void unit_filter_add_entry(struct unit_filter *filter, Dwarf_Die *entry);

/** Whether the unit may refer to one of those entries, as after link-time optimization or dwz. */
bool unit_filter_may_refer(const struct unit_filter *filter, Dwarf_Die *unit_entry);
