#include "record/probe/variables.h"

#include "record/probe/entries.h"

struct collection {
	GArray *variables;
	GHashTable *indexes; /* name -> its index plus one */
	enum variable_reach reach;
	uint64_t address;
};

static bool has_place(Dwarf_Die *variable)
{
	return dwarf_hasattr(variable, DW_AT_location) || dwarf_hasattr(variable, DW_AT_const_value);
}

static Dwarf_Die *find(const struct collection *collection, const char *name)
{
	size_t index = GPOINTER_TO_SIZE(g_hash_table_lookup(collection->indexes, name));

	return index ? &g_array_index(collection->variables, Dwarf_Die, index - 1) : NULL;
}

static void put(struct collection *collection, Dwarf_Die *variable)
{
	const char *name = entry_name(variable);
	Dwarf_Die *known = name ? find(collection, name) : NULL;

	if (known) {
		*known = *variable;
	} else if (name) {
		g_array_append_val(collection->variables, *variable);
		g_hash_table_insert(collection->indexes, (char *)name, GSIZE_TO_POINTER(collection->variables->len));
	}
}

static void put_children(struct collection *collection, Dwarf_Die *scope)
{
	FOR_EACH_CHILD(child, scope)
	{
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_formal_parameter || (tag == DW_TAG_variable && collection->reach > REACH_PARAMETERS))
			put(collection, &child);
		else if (tag == DW_TAG_GNU_formal_parameter_pack)
			put_children(collection, &child);
	}
}

static bool block_holds(Dwarf_Die *block, uint64_t address)
{
	return dwarf_haspc(block, address) > 0 ||
	       (!dwarf_hasattr(block, DW_AT_low_pc) && !dwarf_hasattr(block, DW_AT_ranges) &&
		dwarf_hasattr(block, DW_AT_abstract_origin));
}

/* A copy may leave out what was optimized away, and only its origin shows that the name is taken. */
static void put_scope(struct collection *collection, Dwarf_Die *scope, int depth)
{
	Dwarf_Attribute attribute;
	Dwarf_Die origin;

	if (link_follow(dwarf_attr(scope, DW_AT_abstract_origin, &attribute), &origin))
		put_children(collection, &origin);
	put_children(collection, scope);
	FOR_EACH_CHILD(child, scope)
	{
		if (collection->reach > REACH_PARAMETERS && depth < ENTRY_DEPTH_MAX &&
		    dwarf_tag(&child) == DW_TAG_lexical_block && block_holds(&child, collection->address))
			put_scope(collection, &child, depth + 1);
	}
}

static Dwarf_Die first_origin(Dwarf_Die entry)
{
	Dwarf_Attribute attribute;

	for (int hops = 0; hops < ENTRY_DEPTH_MAX; hops++)
		if (!link_follow(dwarf_attr(&entry, DW_AT_abstract_origin, &attribute), &entry))
			break;
	return entry;
}

/* After link-time optimization a unit has the static variables of many files; only those of @source count. */
static void put_globals(struct collection *collection, Dwarf_Die *parent, const Dwarf_CU *source, size_t local_count)
{
	FOR_EACH_CHILD(child, parent)
	{
		const char *name = entry_name(&child);

		if (dwarf_tag(&child) == DW_TAG_namespace && !name)
			put_globals(collection, &child, source, local_count);
		if (dwarf_tag(&child) != DW_TAG_variable || !name ||
		    (first_origin(child).cu != source && child.cu != source && !entry_has(&child, DW_AT_external)))
			continue;

		Dwarf_Die *known = find(collection, name);

		if (!known || (known - (Dwarf_Die *)collection->variables->data >= (ptrdiff_t)local_count &&
			       !has_place(known) && has_place(&child)))
			put(collection, &child);
	}
}

GArray *site_variables(struct site *site, enum variable_reach reach)
{
	g_autoptr(GHashTable) indexes = g_hash_table_new(g_str_hash, g_str_equal);
	struct collection collection = { g_array_new(false, false, sizeof(Dwarf_Die)), indexes, reach, site->address };

	put_scope(&collection, &site->scope, 0);
	if (reach == REACH_GLOBALS) {
		size_t local_count = collection.variables->len;
		Dwarf_Die origin = first_origin(site->scope), unit;

		put_globals(&collection, dwarf_diecu(&origin, &unit, NULL, NULL), origin.cu, local_count);
		if (origin.cu != site->scope.cu)
			put_globals(&collection, dwarf_diecu(&site->scope, &unit, NULL, NULL), origin.cu, local_count);
	}
	return collection.variables;
}
