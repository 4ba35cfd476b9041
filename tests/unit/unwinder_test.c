/* The unwinder on made-up x86-64 stacks, where the address of a function says what its frame is like. */
#include "common/unwind/rule_cache.h"
#include "common/unwind/unwinder.h"

#include <elf.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define STACK_TOP UINT64_C(0x7ffe00100000)
#define STACK_WORDS 65536
#define FRAME_WORDS 32
#define DEPTH_MAX 200

enum code {
	CODE_ROOT = 0x10000,
	CODE_PLAIN = 0x20000,  /* has a rule, and uses the frame pointer for data */
	CODE_RECORD = 0x30000, /* has a rule and a frame record */
	CODE_BARE = 0x40000,   /* has only a frame record */
	CODE_END = 0x50000,
	CODE_SIZE = 0x10000
};

struct fixture {
	struct object object;
	struct process process;
	struct thread thread;
	struct event event;
	struct unwinder *unwinder;
	bool provider_is_busy, provider_lies;
	unsigned questions;

	uint64_t stack[STACK_WORDS];
	uint64_t registers[3];	 /* fp, sp, ip */
	uint64_t ips[DEPTH_MAX]; /* root first */
	size_t depth;
	uint64_t kernel_chain[DEPTH_MAX + 4];
};

static bool provide(void *context, const struct rule_question *question, struct rule_answer *answer)
{
	const struct architecture *arch = architecture_of_elf(EM_X86_64);
	struct fixture *fixture = context;
	uint64_t code = question->location.offset / CODE_SIZE * CODE_SIZE;

	fixture->questions++;
	rule_answer_init(answer, code == CODE_ROOT ? RULE_ROOT : RULE_NO_DATA);
	answer->start = code;
	answer->end = code + CODE_SIZE;
	if (code == CODE_PLAIN || code == CODE_RECORD) {
		answer->rule = rule_for_fixed_frame(arch, FRAME_WORDS * 8);
		rule_save(&answer->rule, (struct recovery){ RECOVER_AT_FRAME, arch->fp, .offset = -16 });
		answer->rule.flags = code == CODE_RECORD ? RULE_FRAME_RECORD : 0;
	}
	if (fixture->provider_lies)
		answer->rule.saved_count = UINT8_MAX;
	return !fixture->provider_is_busy;
}

static void restart(struct fixture *fixture, bool join_stacks)
{
	unwinder_destroy(fixture->unwinder);
	fixture->unwinder = unwinder_create(&(struct unwinder_opts){ EM_X86_64, provide, fixture, NULL, join_stacks });
}

static int set_up(void **state)
{
	struct fixture *fixture = *state = g_new0(struct fixture, 1);

	fixture->object.kind = OBJECT_FILE;
	fixture->thread.process = &fixture->process;
	fixture->event.attr.sample_type = PERF_SAMPLE_STACK_USER;
	address_space_add(&fixture->process.space,
			  &(struct mapping){ CODE_ROOT, CODE_END, CODE_ROOT, &fixture->object, true });
	restart(fixture, false);
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	unwinder_destroy(fixture->unwinder);
	address_space_deinit(&fixture->process.space);
	g_free(fixture);
	return 0;
}

static uint64_t *word_at(struct fixture *fixture, uint64_t address)
{
	return &fixture->stack[STACK_WORDS - (STACK_TOP - address) / 8];
}

static void call(struct fixture *fixture, enum code code)
{
	uint64_t *fp = &fixture->registers[0], *sp = &fixture->registers[1], *ip = &fixture->registers[2];

	if (code == CODE_ROOT) {
		fixture->depth = *fp = 0;
		*sp = STACK_TOP;
	} else {
		*word_at(fixture, *sp - 8) = *ip;
		*word_at(fixture, *sp - 16) = *fp;
		*fp = code == CODE_PLAIN ? 1 : *sp - 16;
		*sp -= FRAME_WORDS * 8;
	}
	*ip = code + 16 + fixture->depth;
	fixture->ips[fixture->depth++] = *ip;
}

static void build(struct fixture *fixture, enum code code, size_t depth)
{
	call(fixture, CODE_ROOT);
	while (fixture->depth < depth)
		call(fixture, code);
}

static struct sample take_sample(struct fixture *fixture, size_t dump_frames)
{
	uint64_t sp = fixture->registers[1], *chain = fixture->kernel_chain;
	size_t room = dump_frames * FRAME_WORDS * 8, length = 0;

	chain[length++] = PERF_CONTEXT_USER;
	chain[length++] = fixture->registers[2];
	for (uint64_t fp = fixture->registers[0]; fp > 1; fp = *word_at(fixture, fp))
		chain[length++] = *word_at(fixture, fp + 8);
	return (struct sample){
		.event = &fixture->event,
		.misc = MODE_USER,
		.chain = words_of(chain, length),
		.user_regs = { PERF_SAMPLE_REGS_ABI_64, 0x1c0, words_of(fixture->registers, 3) },
		.stack = { (const uint8_t *)word_at(fixture, sp), MIN(room, STACK_TOP - sp) },
		.stack_room = room,
	};
}

static void expect_chain(const struct fixture *fixture, struct words chain, size_t depth, enum cut_cause cause)
{
	assert_int_equal(unwound_cut_cause(chain), cause);
	assert_int_equal(chain.count, 1 + depth + (cause != CUT_NONE));
	assert_int_equal(words_at(chain, 0), PERF_CONTEXT_USER);
	for (size_t i = 0; i < depth; i++)
		assert_int_equal(words_at(chain, 1 + i), fixture->ips[fixture->depth - 1 - i]);
}

static void expect(struct fixture *fixture, size_t dump_frames, size_t depth, enum cut_cause cause)
{
	struct sample sample = take_sample(fixture, dump_frames);

	expect_chain(fixture, unwinder_unwind(fixture->unwinder, &sample, &fixture->thread), depth, cause);
}

static void any_mixture_of_frames_unwinds_with_one_question_for_each_range(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct fixture *fixture = *state;

	for (int round = 0; round < 300; round++) {
		size_t depth = g_rand_int_range(random, 1, DEPTH_MAX);

		call(fixture, CODE_ROOT);
		while (fixture->depth < depth)
			call(fixture, CODE_PLAIN + CODE_SIZE * g_rand_int_range(random, 0, 3));
		expect(fixture, DEPTH_MAX, depth, CUT_NONE);
	}
	assert_int_equal(fixture->questions, 4);
}

static void a_range_that_spans_pages_holds_in_each_and_ends_where_it_says(void **state)
{
	const uint64_t offsets[] = { 0x1000, 0x1fff, 0x2000, 0x2800, CODE_SIZE - 1 };
	const struct architecture *arch = architecture_of_elf(EM_X86_64);
	struct fixture *fixture = *state;
	struct object other = { .id = 1, .kind = OBJECT_FILE };
	struct rule_cache cache;

	rule_cache_init(&cache, provide, fixture);
	for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++) {
		struct location location = { &fixture->object, CODE_PLAIN + offsets[i] };

		assert_int_equal(rule_cache_find(&cache, arch, location, 0)->rule->flags, 0);
	}
	assert_int_equal(fixture->questions, 3);
	assert_int_equal(
		rule_cache_find(&cache, arch, (struct location){ &fixture->object, CODE_RECORD }, 0)->rule->flags,
		RULE_FRAME_RECORD);
	rule_cache_find(&cache, arch, (struct location){ &other, CODE_RECORD }, 0);
	assert_int_equal(fixture->questions, 5);
	rule_cache_deinit(&cache);
}

static void a_stack_is_cut_where_the_dump_ends(void **state)
{
	build(*state, CODE_PLAIN, 50);
	expect(*state, 10, 11, CUT_DUMP_ENDED);
	expect(*state, 49, 50, CUT_NONE);
}

static void the_kernels_chain_goes_on_to_the_root(void **state)
{
	build(*state, CODE_RECORD, 50);
	expect(*state, 10, 50, CUT_NONE);
	build(*state, CODE_BARE, 50);
	expect(*state, 10, 50, CUT_NONE);
}

static void the_kernels_chain_is_left_where_it_would_skip_a_caller(void **state)
{
	build(*state, CODE_RECORD, 20);
	call(*state, CODE_PLAIN);
	((struct fixture *)*state)->registers[0] = STACK_TOP - (18 * FRAME_WORDS * 8) - 16; /* left alone */
	for (int i = 0; i < 20; i++)
		call(*state, CODE_RECORD);
	expect(*state, 5, 21, CUT_DUMP_ENDED);
}

static void a_busy_provider_leaves_the_frame_pointer_chain(void **state)
{
	struct fixture *fixture = *state;
	struct sample sample;

	build(fixture, CODE_RECORD, 30);
	sample = take_sample(fixture, 40);
	expect_chain(fixture, unwinder_skip(fixture->unwinder, &sample, &fixture->thread), 30, CUT_OVERLOAD);
	assert_int_equal(fixture->questions, 0);
	fixture->provider_is_busy = true;
	expect(fixture, 40, 30, CUT_OVERLOAD);
	fixture->provider_is_busy = false;
	expect(fixture, 40, 30, CUT_NONE);
}

static void an_invalid_rule_is_no_rule(void **state)
{
	((struct fixture *)*state)->provider_lies = true;
	build(*state, CODE_PLAIN, 5);
	expect(*state, 10, 1, CUT_NO_UNWIND_DATA);
}

static void joining_leads_through_cut_stacks_of_the_same_thread(void **state)
{
	struct fixture *fixture = *state;

	restart(fixture, true);
	for (size_t depth = 5; depth < DEPTH_MAX; depth += 5) {
		build(fixture, CODE_PLAIN, depth);
		expect(fixture, 10, depth, CUT_NONE);
	}
	fixture->thread.tid++;
	expect(fixture, 10, 11, CUT_DUMP_ENDED);
}

static void trimming_ends_a_chain_before_the_first_word_that_is_not_code(void **state)
{
	const uint64_t chain[] = { PERF_CONTEXT_KERNEL, 0xffffffff81000000, PERF_CONTEXT_USER, 1, CODE_END, 0x5ec2e7,
				   CODE_PLAIN };
	struct address_space *space = &((struct fixture *)*state)->process.space;

	assert_int_equal(frame_pointer_chain_trim(words_of(chain, 7), space).count, 5);
	assert_int_equal(frame_pointer_chain_trim(words_of(chain, 2), space).count, 2);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(any_mixture_of_frames_unwinds_with_one_question_for_each_range),
		TEST(a_range_that_spans_pages_holds_in_each_and_ends_where_it_says),
		TEST(a_stack_is_cut_where_the_dump_ends),
		TEST(the_kernels_chain_goes_on_to_the_root),
		TEST(the_kernels_chain_is_left_where_it_would_skip_a_caller),
		TEST(a_busy_provider_leaves_the_frame_pointer_chain),
		TEST(an_invalid_rule_is_no_rule),
		TEST(joining_leads_through_cut_stacks_of_the_same_thread),
		TEST(trimming_ends_a_chain_before_the_first_word_that_is_not_code),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
