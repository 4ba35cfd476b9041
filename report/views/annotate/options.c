#include "report/views/annotate/annotation.h"

static bool parse_prefix(void *target, const char *value, GError **error)
{
	return strchr(value, '=') ? cli_strings(target, value, error) : fail(error, "'%s' is not OLD=NEW", value);
}

static bool parse_style(void *target, const char *value, GError **error)
{
	*(bool *)target = strcmp(value, "intel") == 0;
	return *(bool *)target || strcmp(value, "att") == 0 || fail(error, "'%s' is neither att nor intel", value);
}

#define AT(member) offsetof(struct annotation_opts, member)

const struct cli_option annotation_options[] = {
	{ "source-prefix", 0, parse_prefix, AT(source_prefixes), "OLD=NEW",
	  "look under NEW for sources that were built under OLD; may be repeated" },
	{ "no-source", 0, cli_flag, AT(no_source), NULL, "show instructions only" },
	{ "asm-raw", 0, cli_flag, AT(raw_bytes), NULL, "show each instruction's bytes" },
	{ "disassembler-style", 'M', parse_style, AT(intel_syntax), "att|intel", "the syntax of x86 code" },
	{ 0 }
};

void annotation_opts_deinit(struct annotation_opts *opts)
{
	g_clear_pointer(&opts->source_prefixes, g_ptr_array_unref);
}
