#include "record/probe/registers.h"

#include <elf.h>
#include <glib.h>
#include <stdlib.h>

const char *register_name(uint16_t machine, uint64_t number)
{
	static const char *const x86_64[] = { "%ax", "%dx", "%cx",  "%bx",  "%si",  "%di",  "%bp",  "%sp",
					      "%r8", "%r9", "%r10", "%r11", "%r12", "%r13", "%r14", "%r15" };
	static const char *const x86_32[] = { "%ax", "%cx", "%dx", "%bx", "%sp", "%bp", "%si", "%di" };
	static const char *const aarch64[] = { "%x0",  "%x1",  "%x2",  "%x3",  "%x4",  "%x5",  "%x6",  "%x7",
					       "%x8",  "%x9",  "%x10", "%x11", "%x12", "%x13", "%x14", "%x15",
					       "%x16", "%x17", "%x18", "%x19", "%x20", "%x21", "%x22", "%x23",
					       "%x24", "%x25", "%x26", "%x27", "%x28", "%x29", "%lr",  "%sp" };

	if (machine == EM_X86_64 && number < G_N_ELEMENTS(x86_64))
		return x86_64[number];
	if (machine == EM_386 && number < G_N_ELEMENTS(x86_32))
		return x86_32[number];
	return machine == EM_AARCH64 && number < G_N_ELEMENTS(aarch64) ? aarch64[number] : NULL;
}

const char *register_of_argument(uint16_t machine, unsigned index)
{
	static const uint8_t x86_64[] = { 5, 4, 1, 2, 8, 9 };

	if (machine == EM_X86_64 && index < G_N_ELEMENTS(x86_64))
		return register_name(machine, x86_64[index]);
	return machine == EM_AARCH64 && index < 8 ? register_name(machine, index) : NULL;
}

/* Each form gives the groups `constant`, or `register` and perhaps `memory` and `offset`. */
#define NUMBER "-?(?:0x[[:xdigit:]]+|\\d+)"
#define X86_OPERAND                                                                                                    \
	"^(?:\\$(?<constant>" NUMBER ")|(?:(?<offset>" NUMBER ")?(?<memory>\\())?"                                     \
	"%(?|[re]?([abcd])[xl]|[re]?(si|di|bp|sp)l?|(r\\d+)[dwb]?)\\)?)$"
#define AARCH64_OPERAND                                                                                                \
	"^(?:#?(?<constant>" NUMBER ")|(?<memory>\\[)?(?|[xw](\\d+)|(sp))(?:, *#?(?<offset>" NUMBER "))?\\]?)$"

static char *translate_register(uint16_t machine, const GMatchInfo *match)
{
	g_autofree char *name = g_match_info_fetch(match, machine == EM_AARCH64 ? 3 : 4);

	if (g_ascii_isdigit(*name))
		return g_strdup(register_name(machine, strtoul(name, NULL, 10)));
	return g_strdup_printf("%%%s%s", name, name[1] ? "" : "x");
}

char *operand_translate(uint16_t machine, const char *operand)
{
	g_autoptr(GRegex) syntax =
		g_regex_new(machine == EM_AARCH64 ? AARCH64_OPERAND : X86_OPERAND, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(syntax, operand, 0, &match))
		return NULL;

	g_autofree char *constant = g_match_info_fetch_named(match, "constant");

	if (constant && *constant)
		return g_strconcat("\\", constant, NULL);

	g_autofree char *name = translate_register(machine, match);
	g_autofree char *memory = g_match_info_fetch_named(match, "memory");
	g_autofree char *offset = g_match_info_fetch_named(match, "offset");

	if (!name || !memory || !*memory)
		return g_steal_pointer(&name);
	return g_strdup_printf("%+lld(%s)", offset ? strtoll(offset, NULL, 0) : 0, name);
}
