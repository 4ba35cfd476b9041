#include "record/probe/location.h"

#include "record/probe/entries.h"
#include "record/probe/kernel_place.h"
#include "record/probe/line_sites.h"
#include "record/probe/location_list.h"
#include "record/probe/registers.h"
#include "record/probe/types.h"

#include <inttypes.h>
#include <stdlib.h>

struct evaluation {
	struct probe_image *image;
	struct site *site;
	Dwarf_Attribute *attribute;
	struct fetch *fetch;
	bool in_own_frame; /* as opposed to the caller's, where arguments lie from the start */
};

const char *availability_text(enum availability availability)
{
	static const char *const texts[] = {
		[AVAILABLE] = "is available",
		[OPTIMIZED_OUT] = "is optimized out",
		[NOT_STORED_YET] = "is not stored in its frame yet",
		[NOT_FETCHABLE] = "is optimized out, or kept in a way that a probe cannot read",
	};

	return texts[availability];
}

void fetch_clear(struct fetch *fetch)
{
	g_free(fetch->base);
	*fetch = (struct fetch){ 0 };
}

/* The kernel adds such an offset to where it finds the probe's own file offset 0, whatever the segments are. */
static char *static_text(struct probe_image *image, const struct site *site, uint64_t address)
{
	uint64_t site_offset;

	if (image->kind != IMAGE_PROGRAM) {
		g_autofree char *place = kernel_place_of_data(image, address);

		return place ? g_strconcat("@", place, NULL) : NULL;
	}
	if (!binary_vaddr_to_offset(image->binary, site->address, &site_offset))
		return NULL;
	return g_strdup_printf("@+%" PRId64, (int64_t)(address - site->address + site_offset));
}

char *fetch_text(const struct fetch *fetch, struct probe_image *image, const struct site *site, bool in_user_memory)
{
	if (!fetch->in_memory)
		return fetch->offset ? NULL : g_strdup(fetch->base);
	if (!fetch->base)
		return static_text(image, site, fetch->offset);
	return g_strdup_printf("%c%s%" PRIu64 "(%s)", fetch->offset < 0 ? '-' : '+', in_user_memory ? "u" : "",
			       fetch->offset < 0 ? -(uint64_t)fetch->offset : (uint64_t)fetch->offset, fetch->base);
}

bool fetch_follow(struct fetch *fetch, struct probe_image *image, const struct site *site)
{
	if (!fetch->in_memory) {
		fetch->in_memory = true;
		return !fetch->skipped_bits;
	}
	/* The kernel loads pointers of its own width. */
	if (!image->is_64_bit && sizeof(void *) == 8)
		return false;

	char *pointer = fetch_text(fetch, image, site, false);

	fetch_clear(fetch);
	*fetch = (struct fetch){ .base = pointer, .in_memory = true };
	return pointer;
}

static bool set_register(struct evaluation *state, uint64_t number, int64_t offset, bool in_memory)
{
	*state->fetch = (struct fetch){ g_strdup(register_name(state->image->machine, number)), offset, in_memory };
	return state->fetch->base;
}

static bool set_constant(struct fetch *fetch, int64_t value)
{
	*fetch = (struct fetch){ .base = g_strdup_printf("\\%" PRId64, value) };
	return true;
}

/* The address of one of the kernel's per-CPU variables is only an offset into each CPU's area. */
static bool set_static(struct fetch *fetch, const struct probe_image *image, uint64_t address)
{
	const struct section *section = probe_image_section(image, address);

	*fetch = (struct fetch){ .offset = address, .in_memory = true };
	return section && !g_str_has_prefix(section->name, ".data..percpu");
}

/* A register, or memory relative to one. */
static bool start_from_register(struct evaluation *state, const Dwarf_Op *op)
{
	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		return set_register(state, op->atom - DW_OP_reg0, 0, false);
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return set_register(state, op->atom - DW_OP_breg0, op->number, true);
	if (op->atom == DW_OP_regx || op->atom == DW_OP_bregx)
		return set_register(state, op->number, op->number2, op->atom == DW_OP_bregx);
	return false;
}

static bool start_from_frame_address(struct evaluation *state, int64_t offset)
{
	Dwarf_Frame *frame = probe_image_frame(state->image, state->site->address);
	Dwarf_Op *ops;
	size_t count;
	bool found = frame && dwarf_frame_cfa(frame, &ops, &count) == 0 && count && start_from_register(state, ops);

	/* A function that realigns its stack keeps the address in memory. */
	if (found && count > 1)
		found = count == 2 && ops[1].atom == DW_OP_deref &&
			fetch_follow(state->fetch, state->image, state->site);
	free(frame);
	state->fetch->offset += offset;
	state->in_own_frame = offset < 0;
	return found;
}

static bool start_from_frame_base(struct evaluation *state, int64_t offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(&state->site->function, DW_AT_frame_base, &attribute) ||
	    dwarf_getlocation_addr(&attribute, state->site->address, &ops, &count, 1) != 1 || count != 1)
		return false;
	if (ops->atom == DW_OP_call_frame_cfa)
		return start_from_frame_address(state, offset);
	if (!start_from_register(state, ops))
		return false;
	state->fetch->offset += offset;
	state->fetch->in_memory = state->in_own_frame = true;
	return true;
}

static bool is_at_entry(struct site *site)
{
	Dwarf_Addr start;

	return entry_start(&site->function, &start) && start == site->address;
}

static bool start_from_entry_value(struct evaluation *state, const Dwarf_Op *op)
{
	Dwarf_Attribute inner;
	Dwarf_Op *ops;
	size_t count;

	if (!is_at_entry(state->site) || dwarf_getlocation_attr(state->attribute, op, &inner) != 0 ||
	    dwarf_getlocation(&inner, &ops, &count) != 0 || count != 1 || !start_from_register(state, ops) ||
	    state->fetch->in_memory)
		return false;
	state->fetch->in_memory = true; /* like any value on the stack, until DW_OP_stack_value */
	return true;
}

static bool start_from_address(struct evaluation *state, const Dwarf_Op *op)
{
	Dwarf_Attribute indexed;
	Dwarf_Addr address = op->number;

	if (op->atom != DW_OP_addr &&
	    (dwarf_getlocation_attr(state->attribute, op, &indexed) != 0 || dwarf_formaddr(&indexed, &address) != 0))
		return false;
	return set_static(state->fetch, state->image, address);
}

static bool start(struct evaluation *state, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_fbreg:
		return start_from_frame_base(state, op->number);
	case DW_OP_call_frame_cfa:
		return start_from_frame_address(state, 0);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return start_from_entry_value(state, op);
	case DW_OP_addr:
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		return start_from_address(state, op);
	default:
		if (!start_from_register(state, op))
			return false;
		state->in_own_frame = state->fetch->in_memory;
		return true;
	}
}

static bool is_constant(const Dwarf_Op *op, int64_t *value)
{
	bool is_literal = op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31;

	*value = is_literal ? (int64_t)(op->atom - DW_OP_lit0) : (int64_t)op->number;
	return is_literal || (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts);
}

static enum availability evaluate(struct evaluation *state, const Dwarf_Op *ops, size_t count)
{
	struct fetch *fetch = state->fetch;
	int64_t constant;

	if (!count)
		return OPTIMIZED_OUT;
	if (count == 2 && is_constant(ops, &constant) && ops[1].atom == DW_OP_stack_value)
		return set_constant(fetch, constant) ? AVAILABLE : NOT_FETCHABLE;
	if (!start(state, ops))
		return ops->atom == DW_OP_entry_value || ops->atom == DW_OP_GNU_entry_value ? OPTIMIZED_OUT
											    : NOT_FETCHABLE;
	for (size_t i = 1; i < count; i++) {
		if (ops[i].atom == DW_OP_plus_uconst && fetch->in_memory)
			fetch->offset += ops[i].number;
		else if (ops[i].atom == DW_OP_deref && i + 2 == count && ops[i + 1].atom == DW_OP_stack_value)
			break;
		else if (ops[i].atom == DW_OP_stack_value && i + 1 == count)
			fetch->in_memory = state->in_own_frame = false;
		else if (ops[i].atom != DW_OP_deref || !fetch_follow(fetch, state->image, state->site))
			return NOT_FETCHABLE;
	}
	return AVAILABLE;
}

static enum availability step_into(struct fetch *fetch, struct byte_range part)
{
	if (fetch->in_memory)
		fetch->offset += part.offset;
	else if (part.offset && (part.offset + part.size > sizeof(uint64_t) || fetch->offset))
		return NOT_FETCHABLE;
	else
		fetch->skipped_bits = part.offset * 8;
	return AVAILABLE;
}

/* A variable may be spread over several places. The part must lie within one. */
static enum availability evaluate_part(struct evaluation *state, const Dwarf_Op *ops, size_t count,
				       struct byte_range part)
{
	size_t first = 0, end = 0;

	for (; end < count; end++) {
		if (ops[end].atom == DW_OP_bit_piece)
			return NOT_FETCHABLE;
		if (ops[end].atom != DW_OP_piece)
			continue;
		if (part.offset < ops[end].number)
			break;
		part.offset -= ops[end].number;
		first = end + 1;
	}
	if (end < count && part.offset + part.size > ops[end].number)
		return NOT_FETCHABLE;

	enum availability result = evaluate(state, ops + first, end - first);

	return result == AVAILABLE ? step_into(state->fetch, part) : result;
}

static bool has_one_location(Dwarf_Attribute *attribute)
{
	Dwarf_Block block;

	return dwarf_formblock(attribute, &block) == 0;
}

static bool lives_in_frame(Dwarf_Die *parameter)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	return dwarf_attr(parameter, DW_AT_location, &attribute) && has_one_location(&attribute) &&
	       dwarf_getlocation(&attribute, &ops, &count) == 0 && count == 1 &&
	       (ops->atom == DW_OP_fbreg || (ops->atom >= DW_OP_breg0 && ops->atom <= DW_OP_breg31));
}

static bool follows_calling_convention(struct site *site)
{
	Dwarf_Die unit, result;
	int language = dwarf_srclang(dwarf_diecu(&site->function, &unit, NULL, NULL));

	if (site->inlined || strchr(site->symbol->name, '.') || entry_has(&site->function, DW_AT_calling_convention) ||
	    (type_of(&site->function, &result) && type_kind(&result) > TYPE_FLOAT))
		return false;
	return unit_is_c(&unit) || language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
	       language == DW_LANG_C_plus_plus_14;
}

/*
 * Without optimization, DWARF tells only where the prologue will put a parameter. Probing behind the prologue is the
 * last resort, because a loop may start there. NULL unless the register is certain.
 */
static const char *register_at_entry(const struct probe_image *image, struct site *site, Dwarf_Die *parameter)
{
	const char *found = NULL;
	unsigned index = 0;
	Dwarf_Die type;

	if (!site->symbol || !is_at_entry(site) || !follows_calling_convention(site))
		return NULL;
	FOR_EACH_CHILD(child, &site->function)
	{
		if (dwarf_tag(&child) != DW_TAG_formal_parameter)
			continue;
		if (!lives_in_frame(&child) || !type_of(&child, &type) || (!found && type_kind(&type) > TYPE_FLOAT))
			return NULL;
		if (type_kind(&type) == TYPE_FLOAT)
			continue;
		if (child.addr == parameter->addr)
			found = register_of_argument(image->machine, index);
		index++;
	}
	return found;
}

static enum availability locate_constant(Dwarf_Die *variable, struct byte_range part, struct fetch *fetch)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	if (!entry_attribute(variable, DW_AT_const_value, &attribute))
		return OPTIMIZED_OUT;
	/* In forms of a fixed size, compilers write negative numbers at the full width of their type. */
	if (dwarf_formudata(&attribute, &value) != 0)
		return NOT_FETCHABLE;
	set_constant(fetch, value);
	return step_into(fetch, part);
}

static enum availability locate_by_symbol(const struct probe_image *image, Dwarf_Die *variable, struct byte_range part,
					  struct fetch *fetch)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(entry_attribute(variable, DW_AT_linkage_name, &attribute));

	name = name ? name : entry_name(variable);
	for (size_t i = 0; name && i < image->symbols->count; i++) {
		const struct symbol *symbol = &image->symbols->symbols[i];

		if (symbol->type == STT_OBJECT && symbol->binding != STB_LOCAL && g_str_equal(symbol->name, name))
			return set_static(fetch, image, symbol->start + part.offset) ? AVAILABLE : NOT_FETCHABLE;
	}
	return NOT_FETCHABLE;
}

static bool is_in_prologue(struct site *site)
{
	uint64_t end = prologue_end(&site->function);
	Dwarf_Addr start;

	return entry_start(&site->function, &start) && site->address >= start &&
	       site->address < (end ? end : start + 1);
}

enum availability variable_locate(struct probe_image *image, struct site *site, Dwarf_Die *variable,
				  struct byte_range part, struct fetch *fetch)
{
	Dwarf_Attribute attribute;
	struct evaluation state = { image, site, &attribute, fetch };
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(variable, DW_AT_location, &attribute)) {
		/* A function's static variables have their place in its abstract origin. */
		if (!entry_attribute(variable, DW_AT_location, &attribute))
			return dwarf_hasattr(variable, DW_AT_declaration)
				       ? locate_by_symbol(image, variable, part, fetch)
				       : locate_constant(variable, part, fetch);
		if (dwarf_getlocation(&attribute, &ops, &count) != 0 || !count ||
		    (ops->atom != DW_OP_addr && ops->atom != DW_OP_addrx))
			return OPTIMIZED_OUT;
	}

	int found = location_at(variable, &attribute, site->address, site->view, &ops, &count);

	if (found != 1)
		return found ? NOT_FETCHABLE : OPTIMIZED_OUT;

	enum availability result = evaluate_part(&state, ops, count, part);

	if (result != AVAILABLE || !state.in_own_frame || !has_one_location(&attribute) || !is_in_prologue(site))
		return result;
	fetch_clear(fetch);
	fetch->base = g_strdup(register_at_entry(image, site, variable));
	return fetch->base ? AVAILABLE : NOT_STORED_YET;
}
