/*
 * Following references between DWARF entries. libdw 0.188 looks for the target of a DW_FORM_ref_sup4, which dwz writes
 * for DWARF 5, in the wrong file. So its functions that follow references by themselves cannot be used.
 */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

/** A longer chain of origins is taken for damage. */
#define ORIGIN_STEP_LIMIT 16

/** As dwarf_formref_die(). @link may be NULL. */
static inline bool link_follow(Dwarf_Attribute *link, Dwarf_Die *target)
{
	if (link && link->form == DW_FORM_ref_sup4)
		link->form = DW_FORM_GNU_ref_alt;
	return dwarf_formref_die(link, target);
}

/** Step from @die to the entry that it is an instance or the definition of. */
static inline bool follow_origin(Dwarf_Die *die)
{
	Dwarf_Attribute link;

	return link_follow(dwarf_attr(die, DW_AT_abstract_origin, &link) ?: dwarf_attr(die, DW_AT_specification, &link),
			   die);
}
