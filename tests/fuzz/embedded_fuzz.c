#include "common/symbols/embedded.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct object object = { .kind = OBJECT_JIT, .pid = 1 };
	OWNED(header) header = header_create();

	header_set_feature(header, FEATURE_NAMES, g_bytes_new(data, size));

	OWNED(embedded_names) names = embedded_names_create(header);
	struct symbol_source *source = names ? embedded_source_create(names, &object) : NULL;

	for (uint64_t address = 0; source && address < 256; address++) {
		struct frame frames[FRAMES_MAX];
		size_t count = source->ops->lookup(source, source->ops->pin(source, address, address),
						   address % (DETAIL_LINES + 1), frames);

		for (size_t i = 0; i < count && frames[i].function; i++)
			g_assert(strlen(frames[i].function->linkage_name) + strlen(frames[i].file ?: "") < 1u << 30);
	}
	if (source)
		source->ops->destroy(source);
	return 0;
}
