#include "common/symbols/jit_formats.h"
#include "common/unwind/loose_cfi.h"

#include <elf.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	OWNED(jit_codes) codes = jit_codes_create();
	struct jitdump_parser parser = { 0 };

	g_assert(jitdump_parse(&parser, codes, (struct span){ data, size }) <= size);
	jitdump_parser_deinit(&parser);
	for (size_t i = 0; i < codes->by_number->len; i++) {
		const struct jit_code *code = g_ptr_array_index(codes->by_number, i);
		struct rule_answer answer;

		g_assert(jit_codes_find(codes, code->start, code->time).code);
		if (code->eh_frame.size && loose_cfi_compile(code->eh_frame, code->start + code->size,
							     architecture_of_elf(EM_X86_64), code->start + 4, &answer))
			g_assert(unwind_rule_is_valid(&answer.rule));
	}
	return 0;
}
