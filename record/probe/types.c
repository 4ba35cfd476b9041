#include "record/probe/types.h"

#include "common/cli/suggest.h"
#include "record/probe/entries.h"

static bool stands_for_another(Dwarf_Die *type)
{
	int tag = dwarf_tag(type);

	return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
	       tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type || tag == DW_TAG_immutable_type ||
	       tag == DW_TAG_packed_type || tag == DW_TAG_shared_type;
}

bool type_of(Dwarf_Die *entry, Dwarf_Die *type)
{
	Dwarf_Die declared = *entry, definition;
	int depth = 0;

	do {
		if (depth++ == ENTRY_DEPTH_MAX || !entry_reference(&declared, DW_AT_type, &declared))
			return false;
	} while (stands_for_another(&declared));
	*type = declared;
	if (entry_reference(type, DW_AT_signature, &definition))
		*type = definition;
	return true;
}

static enum type_kind number_kind(Dwarf_Die *type)
{
	Dwarf_Word encoding = DW_ATE_signed;
	Dwarf_Die underlying;
	int size = dwarf_bytesize(type);

	if (!entry_number(type, DW_AT_encoding, &encoding) && type_of(type, &underlying))
		entry_number(&underlying, DW_AT_encoding, &encoding);
	if ((size != 1 && size != 2 && size != 4 && size != 8) || encoding == DW_ATE_complex_float)
		return TYPE_OTHER;
	if (encoding == DW_ATE_float)
		return TYPE_FLOAT;
	return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char ? TYPE_SIGNED : TYPE_UNSIGNED;
}

enum type_kind type_kind(Dwarf_Die *type)
{
	switch (dwarf_tag(type)) {
	case DW_TAG_base_type:
	case DW_TAG_enumeration_type:
		return number_kind(type);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return TYPE_POINTER;
	case DW_TAG_array_type:
		return TYPE_ARRAY;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		return TYPE_RECORD;
	default:
		return TYPE_OTHER;
	}
}

/* The elements in the dimensions from @first on; 0 if unknown. */
static uint64_t element_count(Dwarf_Die *array, unsigned first, unsigned *dimensions)
{
	uint64_t product = 1;

	*dimensions = 0;
	FOR_EACH_CHILD(range, array)
	{
		Dwarf_Word count = 0;

		if (dwarf_tag(&range) != DW_TAG_subrange_type || (*dimensions)++ < first)
			continue;
		if (!entry_number(&range, DW_AT_count, &count) && entry_number(&range, DW_AT_upper_bound, &count))
			count++;
		product *= count;
	}
	return product;
}

uint64_t type_size(Dwarf_Die *type)
{
	Dwarf_Die element = *type;
	Dwarf_Word size, count = 1;
	unsigned dimensions;

	for (int depth = 0; dwarf_tag(&element) == DW_TAG_array_type && !dwarf_hasattr(&element, DW_AT_byte_size);
	     depth++) {
		count *= element_count(&element, 0, &dimensions);
		if (depth == ENTRY_DEPTH_MAX || !type_of(&element, &element))
			return 0;
	}
	return dwarf_aggregate_size(&element, &size) == 0 ? count * size : 0;
}

static const char *type_suffix(int tag)
{
	switch (tag) {
	case DW_TAG_pointer_type:
		return "*";
	case DW_TAG_reference_type:
		return "&";
	case DW_TAG_rvalue_reference_type:
		return "&&";
	case DW_TAG_array_type:
		return "[]";
	case DW_TAG_subroutine_type:
		return "()";
	default:
		return "";
	}
}

static const char *type_keyword(int tag)
{
	switch (tag) {
	case DW_TAG_structure_type:
		return "struct ";
	case DW_TAG_union_type:
		return "union ";
	case DW_TAG_enumeration_type:
		return "enum ";
	default:
		return "";
	}
}

char *type_name_of(Dwarf_Die *entry)
{
	GString *name = g_string_new(NULL);
	Dwarf_Die type = *entry;

	for (int depth = 0; depth < ENTRY_DEPTH_MAX && entry_reference(&type, DW_AT_type, &type); depth++) {
		const char *own = entry_name(&type), *keyword = type_keyword(dwarf_tag(&type));

		if (own || *keyword) {
			g_string_prepend(name, own ? own : "{...}");
			return g_string_free(g_string_prepend(name, keyword), false);
		}
		g_string_prepend(name, type_suffix(dwarf_tag(&type)));
	}
	return g_string_free(g_string_prepend(name, "void"), false);
}

/* False for a virtual base class, whose place is known only at run time. */
static bool member_bit_offset(Dwarf_Die *entry, uint64_t *bit_offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Word bytes = 0, bits;
	Dwarf_Op *ops;
	size_t count;

	if (entry_number(entry, DW_AT_data_bit_offset, bit_offset))
		return true;
	if (dwarf_attr(entry, DW_AT_data_member_location, &attribute) && dwarf_formudata(&attribute, &bytes) != 0) {
		if (dwarf_getlocation(&attribute, &ops, &count) != 0 || count != 1 || ops->atom != DW_OP_plus_uconst)
			return false;
		bytes = ops->number;
	}
	*bit_offset = bytes * 8;
	/* The older form counts from the high end of the field's storage. */
	if (entry_number(entry, DW_AT_bit_offset, &bits))
		*bit_offset += dwarf_bytesize(entry) * 8 - bits - dwarf_bitsize(entry);
	return true;
}

static bool find_member(Dwarf_Die *record, const char *name, struct member *member, struct suggestion *suggestion,
			int depth)
{
	/* A class's own members hide those of its bases. */
	for (int nested = 0; nested < 2 && depth < ENTRY_DEPTH_MAX; nested++) {
		FOR_EACH_CHILD(child, record)
		{
			const char *own = dwarf_tag(&child) == DW_TAG_member ? entry_name(&child) : NULL;
			uint64_t bit_offset;
			Dwarf_Die type;

			if ((dwarf_tag(&child) != DW_TAG_member && dwarf_tag(&child) != DW_TAG_inheritance) ||
			    dwarf_hasattr(&child, DW_AT_declaration) || nested == !!own ||
			    !member_bit_offset(&child, &bit_offset) || !type_of(&child, &type))
				continue;
			if (own && g_str_equal(own, name)) {
				*member = (struct member){ type, bit_offset, MAX(dwarf_bitsize(&child), 0) };
				return true;
			}
			if (own) {
				suggestion_offer(suggestion, own);
			} else if (find_member(&type, name, member, suggestion, depth + 1)) {
				member->bit_offset += bit_offset;
				return true;
			}
		}
	}
	return false;
}

bool type_find_member(Dwarf_Die *record, const char *name, struct member *member, struct suggestion *suggestion)
{
	return find_member(record, name, member, suggestion, 0);
}

uint64_t array_stride(Dwarf_Die *array, unsigned dimension, bool *is_last)
{
	Dwarf_Die element;
	unsigned dimensions;
	uint64_t count = element_count(array, dimension + 1, &dimensions);

	*is_last = dimensions <= dimension + 1;
	return type_of(array, &element) ? count * type_size(&element) : 0;
}
