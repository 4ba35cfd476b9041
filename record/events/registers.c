#include "record/events/registers.h"

#if defined(__x86_64__)
#define NAMES "AX BX CX DX SI DI BP SP IP FLAGS CS SS - - - - R8 R9 R10 R11 R12 R13 R14 R15"
#elif defined(__aarch64__)
#define NAMES                                                                                                          \
	"x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 "   \
	"x29 lr sp pc"
#else
#define NAMES ""
#endif

static uint64_t register_flag(const char *name)
{
	g_auto(GStrv) names = g_strsplit(NAMES, " ", -1);

	for (unsigned bit = 0; names[bit]; bit++)
		if (g_ascii_strcasecmp(name, names[bit]) == 0)
			return UINT64_C(1) << bit & REGISTERS_ALL;
	return 0;
}

bool registers_parse(void *target, const char *value, GError **error)
{
	g_auto(GStrv) names = g_strsplit(value ?: "", ",", -1);
	uint64_t *mask = target;

	if (!*names)
		*mask = REGISTERS_ALL;
	for (char **name = names; *name; name++) {
		if (!register_flag(*name)) {
			g_autoptr(GString) known = g_string_new(NAMES);

			g_string_replace(known, "- ", "", 0);
			return fail(error, "'%s' is not one of the registers %s", *name, known->str);
		}
		*mask |= register_flag(*name);
	}
	return true;
}
