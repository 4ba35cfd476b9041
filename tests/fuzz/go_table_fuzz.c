/* The input is the whole of a program: its function table, in which the pointers to other data lead as well. */
#include "common/unwind/go_rules.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct segment segment = { .file_size = size, .memory_size = size, .executable = true };
	struct section sections[] = { { ".gopclntab", .stored = { data, size } },
				      { ".data", .stored = { data, size } } };
	struct binary binary = { .image = { data, size },
				 .is_64_bit = true,
				 .segments = &segment,
				 .segment_count = 1,
				 .sections = sections,
				 .section_count = 2 };
	struct go_function function;
	struct go_table table;

	if (!go_table_init(&table, &binary))
		return 0;
	for (uint64_t start = 0; start < 256; start += 16) {
		struct rule_answer answer = { 0 };
		uint64_t vaddr = table.text_vaddr + start;

		if (go_rule_compile(&table, architecture_of_elf(start & 16 ? EM_AARCH64 : EM_X86_64), vaddr, &answer))
			g_assert(unwind_rule_is_valid(&answer.rule));
		if (!go_table_find(&table, vaddr, &function))
			continue;
		do
			go_table_file(&table, &function, vaddr);
		while (go_table_inlined(&table, &function, &vaddr));
	}
	return 0;
}
