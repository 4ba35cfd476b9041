/* The parsers of option values. */
#include "common/cli/options.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#define CPU_NUMBER_MAX 65535

bool cli_flag(void *target, G_GNUC_UNUSED const char *value, G_GNUC_UNUSED GError **error)
{
	*(bool *)target = true;
	return true;
}

bool cli_unflag(void *target, G_GNUC_UNUSED const char *value, G_GNUC_UNUSED GError **error)
{
	*(bool *)target = false;
	return true;
}

bool cli_choice(void *target, G_GNUC_UNUSED const char *value, G_GNUC_UNUSED GError **error)
{
	*(enum cli_choice *)target = CHOICE_YES;
	return true;
}

bool cli_count(void *target, G_GNUC_UNUSED const char *value, G_GNUC_UNUSED GError **error)
{
	++*(unsigned *)target;
	return true;
}

bool cli_ignore(G_GNUC_UNUSED void *target, G_GNUC_UNUSED const char *value, G_GNUC_UNUSED GError **error)
{
	return true;
}

bool cli_refuse(G_GNUC_UNUSED void *target, G_GNUC_UNUSED const char *value, GError **error)
{
	return fail(error, "this option of perf's is not supported");
}

bool cli_string(void *target, const char *value, G_GNUC_UNUSED GError **error)
{
	*(const char **)target = value;
	return true;
}

bool cli_strings(void *target, const char *value, G_GNUC_UNUSED GError **error)
{
	GPtrArray **strings = target;

	if (!*strings)
		*strings = g_ptr_array_new();
	g_ptr_array_add(*strings, (char *)value);
	return true;
}

bool cli_list(void *target, const char *value, GError **error)
{
	GPtrArray **list = target;
	g_auto(GStrv) items = g_strsplit(value, ",", -1);

	if (!*list)
		*list = g_ptr_array_new_with_free_func(g_free);
	for (char **item = items; *item; item++)
		if (**item)
			g_ptr_array_add(*list, g_strdup(*item));
	return (*list)->len || fail(error, "the list is empty");
}

static bool parse_number(const char *text, uint64_t most, uint64_t *number, GError **error)
{
	bool hex = g_ascii_strncasecmp(text, "0x", 2) == 0;
	guint64 parsed;

	if (!g_ascii_string_to_unsigned(text + (hex ? 2 : 0), hex ? 16 : 10, 0, most, &parsed, NULL))
		return fail(error, "'%s' is not a whole number from 0 to %" G_GUINT64_FORMAT, text, most);
	*number = parsed;
	return true;
}

bool cli_uint(void *target, const char *value, GError **error)
{
	uint64_t number = 0;

	if (!parse_number(value, UINT_MAX, &number, error))
		return false;
	*(unsigned *)target = number;
	return true;
}

bool cli_u64(void *target, const char *value, GError **error)
{
	return parse_number(value, UINT64_MAX, target, error);
}

struct unit {
	const char *suffix;
	double scale;
};

static bool parse_scaled(const char *text, const struct unit *units, double *scaled)
{
	char *suffix;
	double number = g_ascii_strtod(text, &suffix);

	if (suffix == text || !isfinite(number) || number < 0)
		return false;
	for (; units->suffix; units++) {
		if (g_ascii_strcasecmp(suffix, units->suffix) == 0) {
			*scaled = number * units->scale;
			return *scaled < (double)INT64_MAX;
		}
	}
	return false;
}

bool cli_double(void *target, const char *value, GError **error)
{
	static const struct unit units[] = { { "", 1 }, { "%", 1 }, { 0 } };

	return parse_scaled(value, units, target) || fail(error, "'%s' is not a number of 0 or more", value);
}

bool cli_size(void *target, const char *value, GError **error)
{
	static const struct unit units[] = {
		{ "", 1 }, { "B", 1 }, { "K", 1 << 10 }, { "M", 1 << 20 }, { "G", 1 << 30 }, { 0 },
	};
	double bytes;

	if (!parse_scaled(value, units, &bytes))
		return fail(error, "'%s' is not a size such as 512B, 64K, 8M or 2G", value);
	*(uint64_t *)target = bytes;
	return true;
}

bool cli_duration(void *target, const char *value, GError **error)
{
	static const struct unit units[] = {
		{ "", 1e9 },   { "ns", 1 },	{ "us", 1e3 },	  { "ms", 1e6 }, { "s", 1e9 },
		{ "m", 60e9 }, { "h", 3600e9 }, { "d", 86400e9 }, { 0 },
	};
	double ns;

	if (!parse_scaled(value, units, &ns))
		return fail(error, "'%s' is not a time such as 20ms, 5s, 2m or 1h", value);
	*(uint64_t *)target = llround(ns);
	return true;
}

bool cli_cpus(void *target, const char *value, GError **error)
{
	GArray **cpus = target;
	g_auto(GStrv) ranges = g_strsplit(value, ",", -1);
	g_autofree bool *chosen = g_new0(bool, CPU_NUMBER_MAX + 1);
	uint64_t highest = 0;

	for (char **range = ranges; *range; range++) {
		char *dash = strchr(g_strstrip(*range), '-');
		uint64_t first = 0, last = 0;

		if (dash)
			*dash = '\0';
		if (!parse_number(*range, CPU_NUMBER_MAX, &first, NULL) ||
		    !parse_number(dash ? dash + 1 : *range, CPU_NUMBER_MAX, &last, NULL) || last < first)
			return fail(error, "'%s' is not a list of CPUs such as 0,2-5", value);
		memset(chosen + first, true, last - first + 1);
		highest = MAX(highest, last);
	}
	if (!*ranges)
		return fail(error, "the list of CPUs is empty");
	g_clear_pointer(cpus, g_array_unref);
	*cpus = g_array_new(FALSE, FALSE, sizeof(unsigned));
	for (unsigned cpu = 0; cpu <= highest; cpu++)
		if (chosen[cpu])
			g_array_append_val(*cpus, cpu);
	return true;
}
