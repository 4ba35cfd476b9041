#include "record/probe/expression.h"

#include "common/cli/suggest.h"
#include "record/probe/entries.h"
#include "record/probe/types.h"

#include <dwarf.h>
#include <stdlib.h>

/*
 * The variable is located only when the first pointer is followed, or at the end, because its members may lie in
 * different places. Until then, and after each pointer, steps add up in `bit_offset`.
 */
struct walk {
	struct probe_image *image;
	struct site *site;
	Dwarf_Die *variable;
	const char *expression;
	Dwarf_Die type;
	unsigned dimension; /* of an array type, those that were indexed already */
	int64_t bit_offset;
	unsigned bit_size;
	bool located;
	enum availability availability;
	struct fetch fetch;
};

/* Bring `fetch` to the @size bytes at `bit_offset`, rounded down. */
static void settle(struct walk *walk, uint64_t size)
{
	int64_t offset = walk->bit_offset >> 3;

	walk->bit_offset &= 7;
	if (walk->availability != AVAILABLE)
		return;
	if (walk->located)
		walk->fetch.offset += offset;
	else if (dwarf_tag(walk->variable) != DW_TAG_subprogram)
		walk->availability = variable_locate(walk->image, walk->site, walk->variable,
						     (struct byte_range){ offset, size }, &walk->fetch);
	else
		walk->fetch.base = g_strdup("$retval");
	walk->located = true;
}

static void follow_pointer(struct walk *walk)
{
	settle(walk, type_size(&walk->type));
	if (walk->availability == AVAILABLE && !fetch_follow(&walk->fetch, walk->image, walk->site))
		walk->availability = NOT_FETCHABLE;
}

static bool enter_pointee(struct walk *walk, GError **error)
{
	Dwarf_Die pointee;

	if (!type_of(&walk->type, &pointee))
		return fail(error, "'%s' follows a pointer to void", walk->expression);
	follow_pointer(walk);
	walk->type = pointee;
	return true;
}

static bool step_to_element(struct walk *walk, int64_t index, GError **error)
{
	uint64_t stride;
	bool is_last;

	if (type_kind(&walk->type) == TYPE_POINTER) {
		if (!enter_pointee(walk, error))
			return false;
		stride = type_size(&walk->type);
	} else if (type_kind(&walk->type) == TYPE_ARRAY) {
		stride = array_stride(&walk->type, walk->dimension++, &is_last);
		if (is_last && type_of(&walk->type, &walk->type))
			walk->dimension = 0;
	} else {
		return fail(error, "'%s' has an index on what is neither an array nor a pointer", walk->expression);
	}
	walk->bit_offset += index * stride * 8;
	return stride || !index || fail(error, "the size of the elements in '%s' is not known", walk->expression);
}

/* C++ references and Rust use '.' on what DWARF calls a pointer, so '.' and "->" are taken alike. */
static bool step_to_member(struct walk *walk, const char *name, GError **error)
{
	struct suggestion suggestion = { .typed = name };
	struct member member;

	for (int depth = 0; depth < 2; depth++)
		if ((type_kind(&walk->type) == TYPE_POINTER || type_kind(&walk->type) == TYPE_ARRAY) &&
		    !step_to_element(walk, 0, error))
			return false;
	if (type_kind(&walk->type) != TYPE_RECORD)
		return fail(error, "'%s' asks for the member '%s' of what has none", walk->expression, name);
	if (dwarf_hasattr(&walk->type, DW_AT_declaration))
		return fail(error, "'%s' needs the members of '%s', which this file's debug information leaves out",
			    walk->expression, entry_name(&walk->type) ?: "a type");
	if (!type_find_member(&walk->type, name, &member, &suggestion)) {
		g_autofree char *nearest = suggestion_text(&suggestion);

		return fail(error, "there is no member '%s' in '%s'%s", name, walk->expression, nearest);
	}
	walk->type = member.type;
	walk->bit_offset += member.bit_offset;
	walk->bit_size = member.bit_size;
	return true;
}

static bool take_step(struct walk *walk, const char **steps, GError **error)
{
	if (**steps == '[') {
		char *end;
		int64_t index = strtoll(*steps + 1, &end, 0);

		if (*end != ']' || end == *steps + 1 || index != (int32_t)index)
			return fail(error, "the index in '%s' must be a number", walk->expression);
		*steps = end + 1;
		return step_to_element(walk, index, error);
	}
	if (**steps != '.' && !g_str_has_prefix(*steps, "->"))
		return fail(error, "cannot make sense of '%s' in '%s'", *steps, walk->expression);
	*steps += **steps == '.' ? 1 : 2;

	g_autofree char *name = g_strndup(*steps, strcspn(*steps, ".-["));

	*steps += strlen(name);
	return step_to_member(walk, name, error);
}

static bool holds_characters(Dwarf_Die *type)
{
	Dwarf_Die element;

	return type_of(type, &element) && type_kind(&element) <= TYPE_UNSIGNED && type_size(&element) == 1;
}

static bool end_at_string(struct walk *walk, GError **error)
{
	Dwarf_Die pointee;

	if (type_kind(&walk->type) == TYPE_POINTER &&
	    (holds_characters(&walk->type) || !type_of(&walk->type, &pointee)))
		follow_pointer(walk);
	else if (type_kind(&walk->type) == TYPE_ARRAY && holds_characters(&walk->type))
		settle(walk, 1);
	else
		return fail(error, "'%s' is no string: it is neither a pointer to characters nor an array of them",
			    walk->expression);
	if (walk->availability == AVAILABLE && !walk->fetch.in_memory)
		walk->availability = NOT_FETCHABLE;
	return true;
}

/* Returns the kernel's name for its type. */
static char *end_at_number(struct walk *walk, const char *wanted)
{
	uint64_t size = CLAMP(type_size(&walk->type), 1, sizeof(uint64_t));
	unsigned bit_size = walk->bit_size;

	if (bit_size)
		size = ((walk->bit_offset & 7) + bit_size + 7) / 8;
	settle(walk, size);

	unsigned low_bits = walk->bit_offset + walk->fetch.skipped_bits;

	if (!bit_size && !low_bits)
		return wanted ? g_strdup(wanted)
			      : g_strdup_printf("%c%u", type_kind(&walk->type) == TYPE_SIGNED ? 's' : 'x',
						(unsigned)size * 8);

	unsigned width = bit_size ? bit_size : size * 8, container = 8;

	while (container < low_bits + width)
		container *= 2;
	if (container > 64)
		walk->availability = NOT_FETCHABLE;
	return g_strdup_printf("b%u@%u/%u", width, low_bits, container);
}

static bool finish(struct walk *walk, const struct argument_spec *argument, struct fetched *fetched, GError **error)
{
	enum type_kind kind = type_kind(&walk->type);
	const char *wanted = argument->type;

	if (!wanted && kind == TYPE_ARRAY && holds_characters(&walk->type))
		wanted = "string";
	if (!wanted && kind > TYPE_FLOAT) {
		fetched->is_aggregate = true;
		return true;
	}
	if (wanted && (g_str_equal(wanted, "string") || g_str_equal(wanted, "ustring"))) {
		if (!end_at_string(walk, error))
			return false;
		fetched->type = g_strdup(argument->in_user_memory ? "ustring" : wanted);
	} else if (wanted && strchr(wanted, '[') && kind == TYPE_POINTER) {
		follow_pointer(walk);
		fetched->type = g_strdup(wanted);
	} else if (wanted && strlen(wanted) == 1) {
		g_autofree char *sized =
			g_strdup_printf("%s%u", wanted, (unsigned)MIN(type_size(&walk->type), sizeof(uint64_t)) * 8);

		fetched->type = end_at_number(walk, sized);
	} else {
		fetched->type = end_at_number(walk, wanted);
	}
	if (walk->availability == AVAILABLE)
		fetched->text = fetch_text(&walk->fetch, walk->image, walk->site, argument->in_user_memory);
	fetched->availability = walk->availability == AVAILABLE && !fetched->text ? NOT_FETCHABLE : walk->availability;
	return true;
}

bool expression_resolve(struct probe_image *image, struct site *site, Dwarf_Die *variable, const char *steps,
			const struct argument_spec *argument, struct fetched *fetched, GError **error)
{
	struct walk walk = { image, site, variable, argument->expression };
	bool valid = type_of(variable, &walk.type) || fail(error, "'%s' has no type", argument->expression);

	*fetched = (struct fetched){ 0 };
	while (valid && *steps)
		valid = take_step(&walk, &steps, error);
	valid = valid && finish(&walk, argument, fetched, error);
	fetch_clear(&walk.fetch);
	return valid;
}
