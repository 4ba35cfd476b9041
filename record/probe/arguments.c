#include "record/probe/arguments.h"

#include "common/cli/suggest.h"
#include "record/probe/entries.h"
#include "record/probe/expression.h"
#include "record/probe/line_sites.h"
#include "record/probe/registers.h"
#include "record/probe/types.h"
#include "record/probe/variables.h"

#include <stdlib.h>

#define ARGUMENT_NAME_MAX 28 /* the kernel's 32, less room for a number */

struct builder {
	struct probe_image *image;
	struct site *site;
	const struct probe_spec *spec;
	struct site_arguments *arguments;
	bool needs_prologue;
};

static void omit(struct builder *builder, const char *expression, const char *reason, bool was_named)
{
	struct omission omission = { g_strdup(expression), g_strdup(reason), was_named };

	g_array_append_val(builder->arguments->omissions, omission);
}

static char *unused_name(const struct builder *builder, const char *wanted)
{
	g_autofree char *base =
		g_strcanon(g_strndup(wanted, ARGUMENT_NAME_MAX), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');

	for (unsigned number = 0;; number++) {
		g_autofree char *name =
			number ? g_strdup_printf(" %s_%u=", base, number) : g_strdup_printf(" %s=", base);

		if (!strstr(builder->arguments->signature->str, name))
			return g_steal_pointer(&name);
	}
}

/* Without a @name, the kernel numbers it. */
static void add(struct builder *builder, const char *name, const char *text, const char *type)
{
	g_autofree char *start = name ? unused_name(builder, name) : g_strdup(" ");

	g_string_append_printf(builder->arguments->text, "%s%s%s%s", start, text, type ? ":" : "", type ? type : "");
	g_string_append_printf(builder->arguments->signature, "%s%s", start, type ? type : "x");
}

static bool add_variable(struct builder *builder, Dwarf_Die *variable, const char *steps,
			 const struct argument_spec *argument, bool was_named, GError **error)
{
	struct fetched fetched;

	if (!expression_resolve(builder->image, builder->site, variable, steps, argument, &fetched, error))
		return false;
	if (fetched.text)
		add(builder, argument->name, fetched.text, fetched.type);
	else if (fetched.is_aggregate)
		omit(builder, argument->expression,
		     "is more than one value (name a member or an element, or give a type)", was_named);
	else
		omit(builder, argument->expression, availability_text(fetched.availability), was_named);
	builder->needs_prologue |= fetched.availability == NOT_STORED_YET;
	g_free(fetched.text);
	g_free(fetched.type);
	return true;
}

/* The last member, or else the variable. */
static char *default_name(const char *expression)
{
	const char *name = expression;

	for (const char *at = expression; *at; at++)
		if (*at == '.' || *at == '>')
			name = at + 1;
	return g_strndup(name, strcspn(name, "["));
}

static bool add_named(struct builder *builder, const struct argument_spec *argument, GError **error)
{
	size_t length = strcspn(argument->expression, ".-[");
	g_autofree char *name = g_strndup(argument->expression, length), *label = default_name(argument->expression);
	struct argument_spec labelled = *argument;
	struct suggestion suggestion = { .typed = name };

	labelled.name = argument->name ? argument->name : label;
	for (enum variable_reach reach = REACH_LOCALS; reach <= REACH_GLOBALS; reach++) {
		g_autoptr(GArray) variables = site_variables(builder->site, reach);

		for (size_t i = 0; i < variables->len; i++) {
			Dwarf_Die *variable = &g_array_index(variables, Dwarf_Die, i);

			if (entry_is_named(variable, name))
				return add_variable(builder, variable, argument->expression + length, &labelled, true,
						    error);
			if (reach == REACH_GLOBALS)
				suggestion_offer(&suggestion, entry_name(variable));
		}
	}

	g_autofree char *nearest = suggestion_text(&suggestion);
	g_autofree char *reason = g_strconcat("is not in scope", nearest, NULL);

	omit(builder, name, reason, true);
	return true;
}

static bool add_all(struct builder *builder, enum variable_reach reach, GError **error)
{
	g_autoptr(GArray) variables = site_variables(builder->site, reach);

	for (size_t i = 0; i < variables->len; i++) {
		Dwarf_Die *variable = &g_array_index(variables, Dwarf_Die, i);
		char *name = (char *)entry_name(variable);
		struct argument_spec argument = { .name = name, .expression = name };

		/* Go lists a function's results among its parameters. */
		if (is_identifier(name) && !entry_is_flagged(variable, DW_AT_variable_parameter) &&
		    !add_variable(builder, variable, "", &argument, false, error))
			return false;
	}
	return true;
}

static bool add_return_value(struct builder *builder, const struct argument_spec *argument, GError **error)
{
	const char *steps = argument->expression + strlen("$retval");
	g_autofree char *label = *steps ? default_name(argument->expression + 1) : NULL;
	struct argument_spec labelled = *argument;
	Dwarf_Die type;

	if (!builder->spec->is_return)
		return fail(error, "$retval needs a return probe, such as '%s%%return'", builder->site->name);
	labelled.name = argument->name ? argument->name : label;
	if (site_find_scope(builder->site, builder->image) && type_of(&builder->site->function, &type)) {
		if (type_kind(&type) < TYPE_FLOAT)
			return add_variable(builder, &builder->site->function, steps, &labelled, true, error);
		if (!argument->type || *steps)
			return fail(error,
				    "'%s' returns neither an integer nor a pointer, so $retval is not its result",
				    builder->site->name);
	}
	if (*steps)
		return fail(error, "'%s' needs the type that '%s' returns, which no debug information gives",
			    argument->expression, builder->site->name);
	if (argument->type && g_str_has_suffix(argument->type, "string"))
		add(builder, argument->name, "+0($retval)", argument->type);
	else
		add(builder, argument->name, "$retval", argument->type);
	return true;
}

static bool add_argument(struct builder *builder, const struct argument_spec *argument, GError **error)
{
	const char *expression = argument->expression;
	bool is_parameters = g_str_equal(expression, "$params"),
	     is_group = is_parameters || g_str_equal(expression, "$vars");

	if (g_str_has_prefix(expression, "$retval"))
		return add_return_value(builder, argument, error);
	if (!is_group && strchr("%@$+-\\", *expression)) {
		add(builder, argument->name, expression, argument->type);
		return true;
	}
	if (builder->spec->is_return)
		return fail(error, "'%s' is gone when the function has returned: read it with a probe at the entry",
			    expression);
	if (!probe_image_dwarf(builder->image)) {
		g_autofree char *need = g_strdup_printf("'%s'", expression);

		return probe_image_lacks_dwarf(builder->image, need, error);
	}
	if (!site_find_scope(builder->site, builder->image)) {
		omit(builder, expression, "is not covered by the debug information", true);
		return true;
	}
	return is_group ? add_all(builder, is_parameters ? REACH_PARAMETERS : REACH_LOCALS, error)
			: add_named(builder, argument, error);
}

/* "counter(%rip)" or "8+table(%rip)". */
static char *translate_static_operand(const struct builder *builder, const char *operand)
{
	g_auto(GStrv) parts = g_regex_split_simple("^(?:(\\d+)\\+)?([A-Za-z_][\\w.]*)(?:\\+(\\d+))?\\(%rip\\)$",
						   operand, G_REGEX_RAW, 0);
	const struct symbol_table *symbols = builder->image->symbols;
	const struct symbol *symbol = g_strv_length(parts) > 3 ? symbol_table_find_name(symbols, parts[2]) : NULL;

	if (!symbol)
		return NULL;
	for (const struct symbol *other = symbol + 1; other < symbols->symbols + symbols->count; other++)
		if (other->start != symbol->start && g_str_equal(other->name, symbol->name))
			return NULL;

	struct fetch fetch = { .offset = symbol->start + strtoull(parts[1], NULL, 10) + strtoull(parts[3], NULL, 10),
			       .in_memory = true };

	return fetch_text(&fetch, builder->image, builder->site, false);
}

/* Each is SIZE@OPERAND, with a negative size for a signed value. An operand may have a blank after a comma. */
static void add_marker_operands(struct builder *builder)
{
	g_auto(GStrv) operands = g_regex_split_simple("(?<!,) +", builder->site->operands, G_REGEX_RAW, 0);

	for (size_t i = 0; operands[i] && *operands[i]; i++) {
		const char *at_sign = strchr(operands[i], '@'), *operand = at_sign ? at_sign + 1 : operands[i];
		long size = at_sign ? strtol(operands[i], NULL, 10) : (builder->image->is_64_bit ? 8 : 4);
		g_autofree char *name = g_strdup_printf("arg%zu", i + 1);
		g_autofree char *type = g_strdup_printf("%c%lu", size < 0 ? 's' : 'u', (unsigned long)labs(size) * 8);
		g_autofree char *text = operand_translate(builder->image->machine, operand);

		if (!text)
			text = translate_static_operand(builder, operand);
		if (text && size >= -8 && size <= 8)
			add(builder, name, text, type);
		else
			omit(builder, name, availability_text(NOT_FETCHABLE), false);
	}
}

static void omission_clear(void *pointer)
{
	struct omission *omission = pointer;

	g_free(omission->expression);
	g_free(omission->reason);
}

static struct site_arguments *build(struct builder *builder, GError **error)
{
	OWNED(site_arguments) arguments = builder->arguments = g_new(struct site_arguments, 1);

	arguments->text = g_string_new(NULL);
	arguments->signature = g_string_new(NULL);
	arguments->omissions = g_array_new(false, false, sizeof(struct omission));
	g_array_set_clear_func(arguments->omissions, omission_clear);
	if (builder->site->operands)
		add_marker_operands(builder);
	for (size_t i = 0; i < builder->spec->arguments->len; i++)
		if (!add_argument(builder, &g_array_index(builder->spec->arguments, struct argument_spec, i), error))
			return NULL;
	return g_steal_pointer(&arguments);
}

/* Registers and the stack mean something else behind the prologue. */
static bool has_raw_argument(const struct probe_spec *spec)
{
	for (size_t i = 0; i < spec->arguments->len; i++) {
		const char *expression = g_array_index(spec->arguments, struct argument_spec, i).expression;

		if (strchr(expression, '%') || strstr(expression, "$arg") || strstr(expression, "$stack"))
			return true;
	}
	return false;
}

struct site_arguments *site_arguments_create(struct probe_image *image, struct site *site,
					     const struct probe_spec *spec, GError **error)
{
	struct builder builder = { image, site, spec };
	OWNED(site_arguments) arguments = build(&builder, error);
	bool may_move = !spec->offset && !spec->marker && !has_raw_argument(spec);
	uint64_t body = arguments && builder.needs_prologue && may_move ? prologue_end(&site->function) : 0;

	if (body <= site->address)
		return g_steal_pointer(&arguments);
	site->address = body;
	return build(&builder, error);
}

void site_arguments_destroy(struct site_arguments *arguments)
{
	if (!arguments)
		return;
	g_string_free(arguments->text, true);
	g_string_free(arguments->signature, true);
	g_array_unref(arguments->omissions);
	g_free(arguments);
}
