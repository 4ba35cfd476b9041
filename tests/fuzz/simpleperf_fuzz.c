#include "common/symbols/simpleperf.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct object object = { .kind = OBJECT_FILE, .path = "/a" };
	OWNED(header) header = header_create();
	struct frame frames[FRAMES_MAX];
	struct simpleperf_names *names;
	struct symbol_source *source;

	header_set_feature(header, FEATURE_SIMPLEPERF_FILE, g_bytes_new(data, size));
	header_set_feature(header, FEATURE_SIMPLEPERF_FILE2, g_bytes_new(data, size));
	header_set_feature(header, FEATURE_HIPERF_SYMBOLS, g_bytes_new(data, size));
	names = simpleperf_names_create(header);
	source = names ? simpleperf_source_create(names, &object) : NULL;
	if (source) {
		source->ops->lookup(source, 0x10, DETAIL_LINES, frames);
		source->ops->destroy(source);
	}
	simpleperf_names_destroy(names);
	return 0;
}
