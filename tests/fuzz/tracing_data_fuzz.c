/* The input is a whole FEATURE_TRACING_DATA, or else one format's text; its bytes are the payload as well. */
#include "common/trace/tracepoints.h"
#include "tests/unit/tracing_sample.h"

/* The library's parser drops a token or two when it gives up. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
	return "leak:libtraceevent";
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct span input = { bytes, size };
	OWNED(header) header = header_with_format(input, "0x1234 : \"constant\"\n");
	g_autoptr(GString) text = g_string_new(NULL);

	if (size && bytes[0] == 0x17)
		header_set_feature(header, FEATURE_TRACING_DATA, g_bytes_new(bytes, size));

	OWNED(tracepoints) tracepoints = tracepoints_create(header, NULL, NULL);
	struct tracepoint *tracepoint = tracepoints_find(tracepoints, header_event(header, 0));

	if (!tracepoint)
		return 0;
	tracepoint_print(tracepoint, input, text);
	tracepoint_print(tracepoint, (struct span){ bytes + size - size / 16, size / 16 }, text);
	for (size_t i = 0; i < tracepoint_field_count(tracepoint); i++)
		tracepoint_print_field(tracepoint, tracepoint_field_at(tracepoint, i), input, text);
	g_assert(!memchr(text->str, '\n', text->len) && !memchr(text->str, '\033', text->len));
	return 0;
}
