#include "common/symbols/jit_formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	OWNED(jit_codes) codes = jit_codes_create();

	g_assert(perf_map_parse(codes, (struct span){ data, size }, true) <= size);
	for (size_t i = 0; i < codes->by_number->len; i++) {
		const struct jit_code *code = g_ptr_array_index(codes->by_number, i);

		g_assert(jit_codes_find(codes, code->start + code->size - 1, 0).code);
	}
	return 0;
}
