#include "common/symbols/demangle.h"
#include "common/symbols/kernel_symbols.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) text = g_bytes_new_static(data, size);
	OWNED(kallsyms) kallsyms = kallsyms_parse(text);

	for (size_t i = 0; i < kallsyms->kernel->count; i++) {
		const struct symbol *symbol = &kallsyms->kernel->symbols[i];

		g_assert(symbol_table_find(kallsyms->kernel, symbol->start)->start == symbol->start);
		g_free(demangle_signature(symbol->name));
	}
	return 0;
}
