#include "record/probe/location_list.h"

#include "format/cursor.h"

#include <dwarf.h>
#include <gelf.h>

/* A pair of numbers for each entry of the location list. Empty if there are none. */
static struct cursor views_of(Dwarf_Die *variable)
{
	Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(variable->cu));
	Dwarf_Attribute attribute;
	Dwarf_Word offset;
	Dwarf_Half version;
	size_t names;

	if (dwarf_formudata(dwarf_attr(variable, DW_AT_GNU_locviews, &attribute), &offset) != 0 ||
	    dwarf_cu_info(variable->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL) != 0 ||
	    elf_getshdrstrndx(elf, &names) != 0)
		return cursor_over(NULL, 0, false);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
		Elf_Data *data = elf_getdata(section, NULL);

		if (data && data->d_buf && g_strcmp0(name, version >= 5 ? ".debug_loclists" : ".debug_loc") == 0) {
			struct cursor views = cursor_over(data->d_buf, data->d_size, false);

			cursor_take(&views, offset);
			return views;
		}
	}
	return cursor_over(NULL, 0, false);
}

int location_at(Dwarf_Die *variable, Dwarf_Attribute *location, Dwarf_Addr address, uint32_t view, Dwarf_Op **ops,
		size_t *count)
{
	struct cursor views = views_of(variable);
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0;
	     cursor_left(&views) && (next = dwarf_getlocations(location, next, &base, &start, &end, ops, count)) > 0;) {
		uint64_t start_view = cursor_varint(&views), end_view = cursor_varint(&views);

		if ((start < address || (start == address && start_view <= view)) &&
		    (address < end || (address == end && view < end_view)))
			return 1;
	}
	return dwarf_getlocation_addr(location, address, ops, count, 1);
}
