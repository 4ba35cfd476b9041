#include "record/probe/unit_filter.h"

#include <dwarf.h>

#define FEW_OFFSETS 6
#define BLOCK_SIZE 16

/* 32-bit offsets. A scan compares whole blocks with a few of them, or looks each byte up in the table of low halves. */
struct offset_set {
	GHashTable *offsets;
	uint32_t first[FEW_OFFSETS];
	bool low_halves[1 << 16];
};

struct unit_filter {
	Dwarf *dwarf;
	struct span entries, lines, string_offsets;
	char *name;
	struct offset_set strings, named_entries;
};

static void offset_set_add(struct offset_set *set, uint32_t offset)
{
	size_t count = g_hash_table_size(set->offsets);

	if (g_hash_table_add(set->offsets, GUINT_TO_POINTER(offset)) && count < FEW_OFFSETS)
		set->first[count] = offset;
	set->low_halves[(uint16_t)offset] = true;
}

/* Whether the lowest two bytes of one of the first @count offsets start within the block at @bytes. */
static bool block_may_have(const struct offset_set *set, size_t count, const uint8_t *bytes)
{
	typedef uint8_t block __attribute__((vector_size(BLOCK_SIZE)));
	block low, high, found = { 0 };
	uint64_t words[2];

	memcpy(&low, bytes, sizeof(low));
	memcpy(&high, bytes + 1, sizeof(high));
	for (size_t i = 0; i < count; i++)
		found |= (block)((low == (uint8_t)set->first[i]) & (high == (uint8_t)(set->first[i] >> 8)));
	memcpy(words, &found, sizeof(words));
	return words[0] | words[1];
}

static bool offset_set_occurs(const struct offset_set *set, struct span bytes)
{
	size_t count = g_hash_table_size(set->offsets);
	bool is_few = count <= FEW_OFFSETS && G_BYTE_ORDER == G_LITTLE_ENDIAN;

	for (size_t start = 0; count && start < bytes.size; start += BLOCK_SIZE) {
		if (is_few && start + BLOCK_SIZE < bytes.size && !block_may_have(set, count, bytes.bytes + start))
			continue;
		for (size_t at = start; at < start + BLOCK_SIZE && at + sizeof(uint32_t) <= bytes.size; at++) {
			uint32_t word;

			memcpy(&word, bytes.bytes + at, sizeof(word));
			if (G_UNLIKELY(set->low_halves[(uint16_t)word]) &&
			    g_hash_table_contains(set->offsets, GUINT_TO_POINTER(word)))
				return true;
		}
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

struct unit_filter *unit_filter_create(const struct probe_image *image, const char *name, enum filtered_names names)
{
	/* With a file of shared DWARF, names and entries have two kinds of offset. */
	if (!image->info || image->shared_info || image->debug->swapped || !*name || strpbrk(name, "*?["))
		return NULL;

	struct unit_filter *filter = g_new0(struct unit_filter, 1);
	struct span strings = debug_info_section(image->info, names == FILE_NAMES ? ".debug_line_str" : ".debug_str");

	filter->dwarf = debug_info_dwarf(image->info);
	filter->entries = debug_info_section(image->info, ".debug_info");
	filter->lines = debug_info_section(image->info, ".debug_line");
	filter->string_offsets = debug_info_section(image->info, ".debug_str_offsets");
	filter->name = g_strdup(name);
	filter->strings.offsets = g_hash_table_new(NULL, NULL);
	filter->named_entries.offsets = g_hash_table_new(NULL, NULL);
	/* Linkers let a string share the tail of a longer one, so a name need not start after a NUL. */
	for (const uint8_t *at = strings.bytes; at && (at = find_name(at, strings.bytes + strings.size, name)); at++) {
		const uint8_t *start = at;

		do
			offset_set_add(&filter->strings, start - strings.bytes);
		while (names == FILE_NAMES && start > strings.bytes && *--start);
	}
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

static bool may_hold_name(const struct unit_filter *filter, struct span bytes)
{
	return offset_set_occurs(&filter->strings, bytes) ||
	       find_name(bytes.bytes, bytes.bytes + bytes.size, filter->name);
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

	return table.overrun || !offsets.size || offset_set_occurs(&filter->strings, offsets);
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
	return may_hold_name(filter, bytes);
}

bool unit_filter_may_have_file(const struct unit_filter *filter, Dwarf_Die *unit_entry)
{
	struct cursor table = cursor_over(filter->lines.bytes, filter->lines.size, false);
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	if (dwarf_formudata(dwarf_attr(unit_entry, DW_AT_stmt_list, &attribute), &offset) != 0 ||
	    dwarf_cu_getdwarf(unit_entry->cu) != filter->dwarf)
		return true;
	cursor_take(&table, offset);
	if (cursor_u32(&table) == UINT32_MAX)
		return true;
	if (cursor_u16(&table) >= 5)
		cursor_take(&table, 2); /* the sizes of an address and a segment */

	struct span header = cursor_span(&table, cursor_u32(&table));

	return table.overrun || may_hold_name(filter, header);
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
	       offset_set_occurs(&filter->named_entries, unit_bytes(filter, unit_entry));
}
