#include "report/output/json.h"

static int append_part(const char *bytes, size_t size, void *context)
{
	struct output *output = context;
	const char *end = bytes + size;

	for (const char *bracket; (bracket = memchr(bytes, '<', end - bytes)); bytes = bracket + 1) {
		text_bytes(output->text, bytes, bracket - bytes);
		text_string(output->text, "\\u003c");
	}
	text_bytes(output->text, bytes, end - bytes);
	output_drain(output);
	return 0;
}

void output_json(struct output *output, json_t *value, size_t flags)
{
	g_assert(value);
	json_dump_callback(value, append_part, output, flags | JSON_ENCODE_ANY);
	json_decref(value);
}
