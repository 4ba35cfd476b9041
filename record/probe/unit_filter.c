#include "record/probe/unit_filter.h"

#include <dwarf.h>

/* 32-bit offsets. A table of their low halves lets a scan pass over nearly every byte with one look. */
struct offset_set {
	GHashTable *offsets;
	bool low_halves[1 << 16];
};

struct unit_filter {
	Dwarf *dwarf;
	struct span entries, string_offsets;
	char *name;
	struct offset_set strings, named_entries;
};

static void offset_set_add(struct offset_set *set, uint32_t offset)
{
	g_hash_table_add(set->offsets, GUINT_TO_POINTER(offset));
	set->low_halves[(uint16_t)offset] = true;
}

static bool offset_set_occurs(const struct offset_set *set, struct span bytes, size_t step)
{
	if (!g_hash_table_size(set->offsets))
		return false;
	for (size_t at = 0; at + sizeof(uint32_t) <= bytes.size; at += step) {
		uint32_t word;

		memcpy(&word, bytes.bytes + at, sizeof(word));
		if (G_UNLIKELY(set->low_halves[(uint16_t)word]) &&
		    g_hash_table_contains(set->offsets, GUINT_TO_POINTER(word)))
			return true;
	}
	return false;
}

/* The next place from @at on that has @name and then the end of a string or template arguments; or NULL. */
static const uint8_t *find_name(const uint8_t *at, const uint8_t *end, const char *name)
{
	size_t length = strlen(name);

	for (; (at = memmem(at, end - at, name, length)) && at + length < end; at++)
		if (!at[length] || at[length] == '<')
			return at;
	return NULL;
}

struct unit_filter *unit_filter_create(const struct debug_info *info, const char *name)
{
	struct unit_filter *filter = g_new0(struct unit_filter, 1);
	struct span strings = debug_info_section(info, ".debug_str");

	filter->dwarf = debug_info_dwarf(info);
	filter->entries = debug_info_section(info, ".debug_info");
	filter->string_offsets = debug_info_section(info, ".debug_str_offsets");
	filter->name = g_strdup(name);
	filter->strings.offsets = g_hash_table_new(NULL, NULL);
	filter->named_entries.offsets = g_hash_table_new(NULL, NULL);
	/* Linkers let a string share the tail of a longer one, so a name need not start after a NUL. */
	for (const uint8_t *at = strings.bytes; at && (at = find_name(at, strings.bytes + strings.size, name)); at++)
		offset_set_add(&filter->strings, at - strings.bytes);
	return filter;
}

void unit_filter_destroy(struct unit_filter *filter)
{
	if (!filter)
		return;
	g_hash_table_unref(filter->strings.offsets);
	g_hash_table_unref(filter->named_entries.offsets);
	g_free(filter->name);
	g_free(filter);
}

static struct span unit_bytes(const struct unit_filter *filter, Dwarf_Die *unit_entry)
{
	Dwarf_Off entry = dwarf_dieoffset(unit_entry), next;

	if (dwarf_nextcu(filter->dwarf, entry - dwarf_cuoffset(unit_entry), &next, NULL, NULL, NULL, NULL) != 0 ||
	    next > filter->entries.size || next < entry)
		return filter->entries;
	return (struct span){ filter->entries.bytes + entry, next - entry };
}

/* A unit that names strings by index has a table of their offsets, with its length 8 bytes in front. */
static bool table_may_name(const struct unit_filter *filter, Dwarf_Attribute *base_attribute)
{
	struct cursor table = cursor_over(filter->string_offsets.bytes, filter->string_offsets.size, false);
	Dwarf_Word base;

	if (dwarf_formudata(base_attribute, &base) != 0 || base < 8)
		return true;
	cursor_take(&table, base - 8);

	struct span offsets = cursor_span(&table, cursor_u32(&table));

	return table.overrun || !offsets.size || offset_set_occurs(&filter->strings, offsets, sizeof(uint32_t));
}

bool unit_filter_may_name(const struct unit_filter *filter, Dwarf_Die *unit_entry)
{
	struct span bytes = unit_bytes(filter, unit_entry);
	Dwarf_Attribute base;
	uint8_t offset_size;

	if (dwarf_cu_getdwarf(unit_entry->cu) != filter->dwarf ||
	    dwarf_cu_info(unit_entry->cu, NULL, NULL, NULL, NULL, NULL, NULL, &offset_size) != 0 || offset_size != 4)
		return true;
	if (dwarf_attr(unit_entry, DW_AT_str_offsets_base, &base))
		return table_may_name(filter, &base);
	return offset_set_occurs(&filter->strings, bytes, 1) ||
	       find_name(bytes.bytes, bytes.bytes + bytes.size, filter->name);
}

void unit_filter_add_entry(struct unit_filter *filter, Dwarf_Die *entry)
{
	offset_set_add(&filter->named_entries, dwarf_dieoffset(entry));
}

/* Most units have no attribute that can point into another, and their abbreviations show that. */
static bool has_outward_references(Dwarf_Die *unit_entry)
{
	size_t length;
	Dwarf_Abbrev *abbreviation;

	for (Dwarf_Off offset = 0;
	     (abbreviation = dwarf_getabbrev(unit_entry, offset, &length)) && abbreviation != DWARF_END_ABBREV;
	     offset += length) {
		unsigned name, form;

		for (size_t i = 0; dwarf_getabbrevattr(abbreviation, i, &name, &form, NULL) == 0; i++)
			if (form == DW_FORM_ref_addr && (name == DW_AT_abstract_origin || name == DW_AT_specification))
				return true;
	}
	return false;
}

bool unit_filter_may_refer(const struct unit_filter *filter, Dwarf_Die *unit_entry)
{
	return g_hash_table_size(filter->named_entries.offsets) && has_outward_references(unit_entry) &&
	       offset_set_occurs(&filter->named_entries, unit_bytes(filter, unit_entry), 1);
}
