#include "record/probe/entries.h"

#include "record/probe/name_pattern.h"

#include <fnmatch.h>
#include <stdlib.h>

bool unit_next(Dwarf *dwarf, Dwarf_CU **unit, Dwarf_Die *entry)
{
	Dwarf_Die split;
	uint8_t type;

	while (dwarf_get_units(dwarf, *unit, unit, NULL, &type, entry, &split) == 0) {
		if (type == DW_UT_skeleton && split.cu)
			*entry = split;
		if (type == DW_UT_compile || type == DW_UT_partial || type == DW_UT_skeleton)
			return true;
	}
	return false;
}

bool unit_is_c(Dwarf_Die *unit_entry)
{
	int language = dwarf_srclang(unit_entry);

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 || language == DW_LANG_C11;
}

Dwarf_Attribute *entry_attribute(Dwarf_Die *entry, unsigned attribute, Dwarf_Attribute *found)
{
	Dwarf_Die holder = *entry;

	for (int steps = 0; !dwarf_attr(&holder, attribute, found); steps++)
		if (steps == ORIGIN_STEP_LIMIT || !follow_origin(&holder))
			return NULL;
	return found;
}

bool entry_has(Dwarf_Die *entry, unsigned attribute)
{
	return entry_attribute(entry, attribute, &(Dwarf_Attribute){ 0 });
}

const char *entry_name(Dwarf_Die *entry)
{
	return dwarf_formstring(entry_attribute(entry, DW_AT_name, &(Dwarf_Attribute){ 0 }));
}

bool entry_number(Dwarf_Die *entry, unsigned attribute, Dwarf_Word *value)
{
	Dwarf_Attribute found;

	return dwarf_formudata(entry_attribute(entry, attribute, &found), value) == 0;
}

bool entry_reference(Dwarf_Die *entry, unsigned attribute, Dwarf_Die *target)
{
	Dwarf_Attribute found;

	return link_follow(entry_attribute(entry, attribute, &found), target);
}

bool entry_is_named(Dwarf_Die *entry, const char *name)
{
	return g_strcmp0(entry_name(entry), name) == 0;
}

bool entry_is_flagged(Dwarf_Die *entry, unsigned attribute)
{
	Dwarf_Attribute found;
	bool flag;

	return dwarf_formflag(entry_attribute(entry, attribute, &found), &flag) == 0 && flag;
}

unsigned entry_line(Dwarf_Die *entry)
{
	Dwarf_Word line;

	return entry_number(entry, DW_AT_decl_line, &line) ? line : 0;
}

/* dwarf_decl_file() takes file 0 for none, but since DWARF 5 it is the unit's own. */
const char *entry_file(Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index;
	Dwarf_Files *files;
	Dwarf_Die unit;

	if (dwarf_formudata(entry_attribute(entry, DW_AT_decl_file, &attribute), &index) != 0 ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL) != 0)
		return NULL;
	return dwarf_filesrc(files, index, NULL, NULL);
}

bool entry_start(Dwarf_Die *entry, Dwarf_Addr *address)
{
	Dwarf_Addr base, end;

	return dwarf_entrypc(entry, address) == 0 || dwarf_ranges(entry, 0, &base, address, &end) > 0;
}

bool entry_covers(Dwarf_Die *entry, Dwarf_Addr address)
{
	Dwarf_Addr start;

	return dwarf_haspc(entry, address) > 0 || (entry_start(entry, &start) && start == address);
}

/* Entries do not know their parent, but each child's descendants lie before the next child. */
static void append_enclosing_names(GString *name, Dwarf_Die *entry)
{
	Dwarf_Die parent;

	dwarf_diecu(entry, &parent, NULL, NULL);
	for (int depth = 0; depth < ENTRY_DEPTH_MAX; depth++) {
		Dwarf_Die holder = { 0 };

		FOR_EACH_CHILD(child, &parent)
		{
			if ((char *)child.addr > (char *)entry->addr)
				break;
			holder = child;
		}
		if (!holder.addr || holder.addr == entry->addr)
			return;
		if (entry_name(&holder))
			g_string_append_printf(name, "%s::", entry_name(&holder));
		parent = holder;
	}
}

char *entry_full_name(Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;
	const char *linkage_name = dwarf_formstring(entry_attribute(entry, DW_AT_linkage_name, &attribute));
	const char *plain_name = entry_name(entry);
	Dwarf_Die declaration = *entry, unit;

	if (linkage_name && (g_str_has_prefix(linkage_name, "_Z") || g_str_has_prefix(linkage_name, "_R")))
		return symbol_source_name(linkage_name);
	for (int steps = 0; steps < ORIGIN_STEP_LIMIT && follow_origin(&declaration);)
		steps++;

	GString *name = g_string_new(NULL);

	if (dwarf_diecu(&declaration, &unit, NULL, NULL) && !unit_is_c(&unit) && dwarf_srclang(&unit) != DW_LANG_Go)
		append_enclosing_names(name, &declaration);
	return g_string_free(g_string_append(name, plain_name ? plain_name : ""), false);
}

static void add_functions(GArray *functions, Dwarf_Die *parent, int depth)
{
	FOR_EACH_CHILD(child, parent)
	{
		Dwarf_Addr start;

		if (dwarf_tag(&child) == DW_TAG_subprogram && entry_start(&child, &start))
			g_array_append_val(functions, child);
		if (depth < ENTRY_DEPTH_MAX)
			add_functions(functions, &child, depth + 1);
	}
}

GArray *unit_functions(Dwarf_Die *unit_entry)
{
	GArray *functions = g_array_new(false, false, sizeof(Dwarf_Die));

	add_functions(functions, unit_entry, 0);
	return functions;
}

bool path_has_tail(const char *path, const char *wanted)
{
	while (g_str_has_prefix(wanted, "./"))
		wanted += 2;
	for (const char *tail = path; tail; tail = strchr(tail + 1, '/'))
		if (fnmatch(wanted, tail, FNM_PATHNAME) == 0 ||
		    (*tail == '/' && fnmatch(wanted, tail + 1, FNM_PATHNAME) == 0))
			return true;
	return false;
}

bool same_file(const char *a, const char *b)
{
	return a && b && (a == b || path_has_tail(a, b) || path_has_tail(b, a));
}
