#include "record/probe/name_filter.h"
#include "record/probe/name_pattern.h"
#include "record/probe/spec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
	g_autoptr(GError) error = NULL;
	OWNED(probe_spec) spec = probe_spec_parse(text, &error);
	OWNED(probe_spec) lines = probe_spec_parse_lines(text, NULL);
	struct name_pattern pattern;

	g_assert(!spec != !error);
	if (name_filter_check(text, NULL))
		name_filter_matches(text, "name");
	name_pattern_init(&pattern, "a::b");
	name_pattern_matches(&pattern, text);
	name_pattern_deinit(&pattern);
	return 0;
}
