#include "common/symbols/dwarf_unit.h"

#include <dwarf.h>

#define DEPTH_LIMIT 512

enum coverage {
	COVERS_NOTHING,
	COVERS_NAMESPACES, /* where compilers put all but the functions of local classes and the like */
	COVERS_EVERYTHING
};

struct dwarf_unit {
	Dwarf_Die root;
	const uint8_t *end;
	uint64_t base_vaddr;
	uint64_t discarded_size; /* of the largest function that the linker left at address 0 */
	enum coverage coverage;
	GArray *functions; /* struct dwarf_function */
	struct range_index function_ranges;
};

/* Returns whether to go into the children of @die, and sets *@scope for them. */
typedef bool die_visitor(struct dwarf_unit *unit, Dwarf_Die *die, void *data, uint32_t *scope);

struct walk {
	struct dwarf_unit *unit;
	die_visitor *visit;
	void *data;
};

struct dwarf_unit *dwarf_unit_create(Dwarf_Die *root, uint64_t base_vaddr)
{
	struct dwarf_unit *unit = g_new0(struct dwarf_unit, 1);
	Dwarf_Off root_offset = dwarf_dieoffset(root), next_offset = root_offset;
	Dwarf *dwarf = dwarf_cu_getdwarf(root->cu);

	unit->root = *root;
	unit->base_vaddr = base_vaddr;
	unit->functions = g_array_new(FALSE, FALSE, sizeof(struct dwarf_function));
	dwarf_nextcu(dwarf, root_offset - dwarf_cuoffset(root), &next_offset, NULL, NULL, NULL, NULL);
	/* libdw finds no entry at an offset past the section, which a damaged length would lead to. */
	if (next_offset > root_offset && dwarf_offdie(dwarf, next_offset - 1, &(Dwarf_Die){ 0 }))
		unit->end = (const uint8_t *)root->addr + (next_offset - root_offset);
	return unit;
}

static void forget_functions(struct dwarf_unit *unit)
{
	for (size_t i = 0; i < unit->functions->len; i++) {
		struct dwarf_function *function = &g_array_index(unit->functions, struct dwarf_function, i);

		g_clear_pointer(&function->calls, g_array_unref);
		range_index_deinit(&function->call_ranges);
	}
	g_array_set_size(unit->functions, 0);
	range_index_deinit(&unit->function_ranges);
}

void dwarf_unit_destroy(struct dwarf_unit *unit)
{
	if (!unit)
		return;
	forget_functions(unit);
	g_array_unref(unit->functions);
	g_free(unit);
}

/*
 * Visit @die and its later siblings. Returns the null entry that ends them, or NULL where the unit ends. The next
 * entry lies right behind that; asking libdw for it would walk all the children again, once for each level.
 */
static const uint8_t *walk_siblings(const struct walk *walk, Dwarf_Die die, uint32_t scope, unsigned depth)
{
	for (;;) {
		uint32_t inner_scope = scope;
		Dwarf_Die next = { 0 };
		const uint8_t *last;

		if (walk->visit(walk->unit, &die, walk->data, &inner_scope) && depth < DEPTH_LIMIT &&
		    dwarf_child(&die, &next) == 0) {
			last = walk_siblings(walk, next, inner_scope, depth + 1);
			if (!last || last + 1 >= walk->unit->end)
				return NULL;
			if (last[1] == 0)
				return last + 1;
			next = (Dwarf_Die){ .addr = (void *)(last + 1), .cu = die.cu };
		} else {
			int result = dwarf_siblingof(&die, &next);

			if (result != 0)
				return result > 0 && next.addr > die.addr ? next.addr : NULL;
		}
		die = next;
	}
}

static void walk_children(struct dwarf_unit *unit, Dwarf_Die *parent, die_visitor *visit, void *data)
{
	Dwarf_Die child;

	if (unit->end && dwarf_child(parent, &child) == 0)
		walk_siblings(&(struct walk){ unit, visit, data }, child, NO_RANGE, 0);
}

bool dwarf_add_ranges(struct range_index *index, Dwarf_Die *die, uint64_t base_vaddr, uint32_t value)
{
	bool is_list = dwarf_hasattr(die, DW_AT_ranges), added = false;
	Dwarf_Addr base = 0, start, end;

	if (!is_list && !dwarf_hasattr(die, DW_AT_low_pc))
		return false;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		uint64_t shift = is_list && !base ? base_vaddr : 0;

		/* Code that the linker discarded is left at address 0, from where it may reach over real code. */
		if (start + shift == 0 || start >= end)
			continue;
		range_index_add(index, start + shift, end + shift, value);
		added = true;
	}
	return added;
}

static void note_discarded(struct dwarf_unit *unit, Dwarf_Die *function)
{
	Dwarf_Addr base, start, end;

	if (!dwarf_hasattr(function, DW_AT_low_pc) && !dwarf_hasattr(function, DW_AT_ranges))
		return;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;) {
		if (start == 0)
			unit->discarded_size = MAX(unit->discarded_size, end);
	}
}

bool dwarf_unit_lines_are_mixed(const struct dwarf_unit *unit, uint64_t vaddr)
{
	return vaddr < unit->discarded_size;
}

static bool visit_outline(struct dwarf_unit *unit, Dwarf_Die *die, G_GNUC_UNUSED void *data,
			  G_GNUC_UNUSED uint32_t *scope)
{
	int tag = dwarf_tag(die);

	if (tag == DW_TAG_subprogram &&
	    dwarf_add_ranges(&unit->function_ranges, die, unit->base_vaddr, unit->functions->len)) {
		struct dwarf_function function = { .die = *die };

		g_array_append_val(unit->functions, function);
	} else if (tag == DW_TAG_subprogram) {
		note_discarded(unit, die);
	}
	if (unit->coverage == COVERS_EVERYTHING)
		return tag != DW_TAG_inlined_subroutine && tag != DW_TAG_enumeration_type;
	return tag == DW_TAG_namespace || tag == DW_TAG_module;
}

static bool visit_body(struct dwarf_unit *unit, Dwarf_Die *die, void *data, uint32_t *scope)
{
	struct dwarf_function *function = data;
	int tag = dwarf_tag(die);

	if (tag == DW_TAG_inlined_subroutine) {
		struct inlined_call call = { .die = *die, .caller = *scope };

		*scope = function->calls->len;
		dwarf_add_ranges(&function->call_ranges, die, unit->base_vaddr, *scope);
		g_array_append_val(function->calls, call);
		return true;
	}
	return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

struct dwarf_function *dwarf_unit_function_at(struct dwarf_unit *unit, uint64_t vaddr)
{
	struct dwarf_function *function;
	uint32_t found;

	while ((found = range_index_find(&unit->function_ranges, vaddr)) == NO_RANGE) {
		if (unit->coverage == COVERS_EVERYTHING)
			return NULL;
		unit->coverage++;
		forget_functions(unit);
		walk_children(unit, &unit->root, visit_outline, NULL);
		range_index_finish(&unit->function_ranges);
	}
	function = &g_array_index(unit->functions, struct dwarf_function, found);
	if (!function->calls) {
		function->calls = g_array_new(FALSE, FALSE, sizeof(struct inlined_call));
		walk_children(unit, &function->die, visit_body, function);
		range_index_finish(&function->call_ranges);
	}
	return function;
}
