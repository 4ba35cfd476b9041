#include "record/probe/function_sites.h"

#include "common/symbols/clone_suffix.h"
#include "record/probe/entries.h"
#include "record/probe/unit_filter.h"

struct search {
	GArray *sites;
	struct probe_image *image;
	const struct name_pattern *pattern;
	const char *file;
	bool with_pieces;
	struct unit_filter *filter; /* or NULL */
	GHashTable *names;	    /* an abstract origin's place in memory -> its full name if it matches, else NULL */
};

static char *name_if_matching(const struct search *search, Dwarf_Die *entry)
{
	g_autofree char *name = entry_full_name(entry);
	Dwarf_Attribute attribute;
	const char *linkage_name = dwarf_formstring(entry_attribute(entry, DW_AT_linkage_name, &attribute));

	if (!name_pattern_matches(search->pattern, name) && g_strcmp0(linkage_name, search->pattern->text) != 0)
		return NULL;
	if (search->file && !(entry_file(entry) && path_has_tail(entry_file(entry), search->file)))
		return NULL;
	return g_steal_pointer(&name);
}

static const char *matching_name(struct search *search, Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;
	Dwarf_Die origin;
	void *name;

	if (!link_follow(dwarf_attr(entry, DW_AT_abstract_origin, &attribute), &origin))
		origin = *entry;
	if (!g_hash_table_lookup_extended(search->names, origin.addr, NULL, &name)) {
		name = name_if_matching(search, entry);
		g_hash_table_insert(search->names, origin.addr, name);
	}
	return name;
}

/* gcc splits a function and may inline the tail again. It shows that as a call from where the function's name stands.
 */
static bool is_rejoined_piece(Dwarf_Die *copy)
{
	Dwarf_Word line, column = 0, declared_column = 0;

	entry_number(copy, DW_AT_call_column, &column);
	entry_number(copy, DW_AT_decl_column, &declared_column);
	return entry_number(copy, DW_AT_call_line, &line) && line == entry_line(copy) && column == declared_column &&
	       column;
}

static void consider(struct search *search, Dwarf_Die *entry, Dwarf_Die *function)
{
	const char *plain_name = entry_name(entry);
	bool inlined = entry != function;
	Dwarf_Addr address;

	if (!plain_name || !name_pattern_may_match(search->pattern, plain_name))
		return;
	if (search->filter && !inlined)
		unit_filter_add_entry(search->filter, entry);
	if (!entry_start(entry, &address))
		return;

	/* The entries of functions that the linker dropped remain, at addresses near 0. */
	const struct symbol *symbol = probe_image_function(search->image, address);
	Dwarf_Addr function_start;

	if (!symbol || !entry_start(function, &function_start) || !probe_image_function(search->image, function_start))
		return;
	if (!search->with_pieces && (inlined ? is_rejoined_piece(entry) : symbol_is_piece(symbol->name)))
		return;

	Dwarf_Word view = 0;

	entry_number(entry, DW_AT_GNU_entry_view, &view);

	struct site site = {
		address, symbol, g_strdup(matching_name(search, entry)), inlined, *function, *entry, view
	};

	if (site.name)
		g_array_append_val(search->sites, site);
}

static void walk(struct search *search, Dwarf_Die *parent, Dwarf_Die *function, int depth)
{
	FOR_EACH_CHILD(child, parent)
	{
		int tag = dwarf_tag(&child);
		Dwarf_Die *holder = tag == DW_TAG_subprogram ? &child : function;

		if (holder && (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine))
			consider(search, &child, holder);
		if (depth < ENTRY_DEPTH_MAX && tag != DW_TAG_enumeration_type && dwarf_haschildren(&child) > 0 &&
		    !(tag == DW_TAG_subprogram && dwarf_hasattr(&child, DW_AT_declaration)))
			walk(search, &child, holder, depth + 1);
	}
}

enum mention {
	NOT_MENTIONED,
	DECLARED,
	DEFINED
};

/* Looks into no function's body, which is where most entries are. */
static enum mention find_mention(struct search *search, Dwarf_Die *parent, bool has_methods, int depth)
{
	enum mention most = NOT_MENTIONED;

	FOR_EACH_CHILD(child, parent)
	{
		int tag = dwarf_tag(&child);
		const char *name = tag == DW_TAG_subprogram ? entry_name(&child) : NULL;
		enum mention mention = NOT_MENTIONED;

		if (name && name_pattern_may_match(search->pattern, name)) {
			unit_filter_add_entry(search->filter, &child);
			mention = dwarf_hasattr(&child, DW_AT_declaration) && !dwarf_hasattr(&child, DW_AT_inline)
					  ? DECLARED
					  : DEFINED;
		} else if (has_methods && tag != DW_TAG_subprogram && tag != DW_TAG_enumeration_type &&
			   depth < ENTRY_DEPTH_MAX) {
			mention = find_mention(search, &child, true, depth + 1);
		}
		most = MAX(most, mention);
		if (most == DEFINED)
			break;
	}
	return most;
}

/* Most units that have the name only call the function. One that seems not to mention it may have it nested. */
static bool may_have_copy(struct search *search, Dwarf_Die *unit)
{
	return !search->filter || (unit_filter_may_name(search->filter, unit) &&
				   find_mention(search, unit, !unit_is_c(unit), 0) != DECLARED);
}

void function_sites_add_from_dwarf(GArray *sites, struct probe_image *image, const struct name_pattern *pattern,
				   const char *file, bool with_pieces)
{
	Dwarf *dwarf = probe_image_dwarf(image);
	OWNED(unit_filter)
	filter = unit_filter_create(image, pattern->has_wildcards ? "" : pattern->last_part, ENTRY_NAMES);
	g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GArray) waiting = g_array_new(false, false, sizeof(Dwarf_Die));
	struct search search = { sites, image, pattern, file, with_pieces, filter, names };
	Dwarf_Die entry;

	for (Dwarf_CU *unit = NULL; unit_next(dwarf, &unit, &entry);) {
		if (may_have_copy(&search, &entry))
			walk(&search, &entry, NULL, 0);
		else
			g_array_append_val(waiting, entry);
	}
	/* A unit that refers to the name may itself be referred to. */
	for (size_t before = SIZE_MAX; waiting->len < before;) {
		before = waiting->len;
		for (size_t i = waiting->len; i--;) {
			entry = g_array_index(waiting, Dwarf_Die, i);
			if (unit_filter_may_refer(filter, &entry)) {
				walk(&search, &entry, NULL, 0);
				g_array_remove_index_fast(waiting, i);
			}
		}
	}
}

void function_sites_add_from_symbols(GArray *sites, const struct probe_image *image, const struct name_pattern *pattern)
{
	g_autoptr(GHashTable) taken = g_hash_table_new(g_int64_hash, g_int64_equal);

	for (size_t i = 0; i < sites->len; i++)
		if (!site_at(sites, i)->inlined)
			g_hash_table_add(taken, (void *)&site_at(sites, i)->symbol->start);
	for (size_t i = 0; i < image->symbols->count; i++) {
		const struct symbol *symbol = &image->symbols->symbols[i];

		if (!name_pattern_matches_symbol(pattern, symbol->name) || !probe_image_is_function(image, symbol) ||
		    !g_hash_table_add(taken, (void *)&symbol->start))
			continue;

		g_autofree char *name = symbol_source_name(symbol->name);
		const char *piece = symbol_is_piece(symbol->name) ? clone_suffixes_of(symbol->name) : NULL;
		struct site site = { symbol->start, symbol, g_strconcat(name, piece, NULL) };

		g_array_append_val(sites, site);
	}
}
