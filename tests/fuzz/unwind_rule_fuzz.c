/* The recorder follows rules from a worker that has parsed anyone's files. The input is a rule, then a stack. */
#include "common/unwind/unwinder.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool provide(void *rule, G_GNUC_UNUSED const struct rule_question *question, struct rule_answer *answer)
{
	rule_answer_init(answer, RULE_NO_DATA);
	answer->rule = *(struct unwind_rule *)rule;
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size, false);
	uint8_t choices = cursor_u8(&input);
	struct unwind_rule rule;
	struct object object = { choices & 4 ? OBJECT_JIT : OBJECT_FILE, .name = "python" };
	struct event event = { .attr.sample_type = PERF_SAMPLE_STACK_USER };
	struct sample sample = { &event, .stack_room = 64 };
	struct process process = { 0 };
	OWNED(unwinder)
	unwinder = unwinder_create(
		&(struct unwinder_opts){ choices & 1 ? EM_AARCH64 : EM_X86_64, provide, &rule, NULL, choices & 8 });

	cursor_copy(&input, &rule, sizeof(rule));
	sample.user_regs = (struct registers){ choices & 2 ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64,
					       (UINT64_C(1) << 33) - 1, cursor_words(&input, 33) };
	sample.chain = cursor_words(&input, choices >> 4);
	sample.stack = cursor_span(&input, cursor_left(&input));
	address_space_add(&process.space, &(struct mapping){ 0, UINT64_C(1) << 47, 0, &object, true });
	g_assert(unwinder_unwind(unwinder, &sample, &(struct thread){ .process = &process }).count <=
		 CHAIN_MAX_UNWOUND);
	address_space_deinit(&process.space);
	return 0;
}
