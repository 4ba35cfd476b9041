/*
 * The functions of one compilation unit and the calls inlined into them, by address. Most of a unit describes types,
 * and most of its functions are never sampled, so only its outline is read at first, and a function when it is hit.
 */
#pragma once

#include "common/symbols/range_index.h"
#include "common/symbols/symbolizer.h"

#include <elfutils/libdw.h>

struct inlined_call {
	Dwarf_Die die;
	uint32_t caller;		 /* NO_RANGE where that is the real function */
	const struct function *function; /* for the user of the index to fill in */
};

struct dwarf_function {
	Dwarf_Die die;
	GArray *calls; /* struct inlined_call, each after its caller; NULL until the function is hit */
	struct range_index call_ranges;
};

struct dwarf_unit;

/** @base_vaddr is the skeleton's start for a split unit, whose ranges count from there; otherwise 0. */
struct dwarf_unit *dwarf_unit_create(Dwarf_Die *root, uint64_t base_vaddr);
void dwarf_unit_destroy(struct dwarf_unit *unit);

/** The function that holds @vaddr, with its calls indexed, or NULL. Valid until the next call. */
struct dwarf_function *dwarf_unit_function_at(struct dwarf_unit *unit, uint64_t vaddr);

/**
 * Whether the lines of discarded code reach over @vaddr. libdw sorts a unit's rows by address, so they cannot be told
 * from the real ones. Ask after dwarf_unit_function_at().
 */
bool dwarf_unit_lines_are_mixed(const struct dwarf_unit *unit, uint64_t vaddr);

/** Add the ranges of @die to @index. False if it has none. */
bool dwarf_add_ranges(struct range_index *index, Dwarf_Die *die, uint64_t base_vaddr, uint32_t value);
