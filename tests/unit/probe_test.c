/* The parts of rec probe that work on text alone. */
#include "record/probe/name_filter.h"
#include "record/probe/name_pattern.h"
#include "record/probe/registers.h"
#include "record/probe/spec.h"

#include <elf.h>
#include <setjmp.h>

#include <cmocka.h>

static void a_request_is_taken_apart(G_GNUC_UNUSED void **state)
{
	OWNED(probe_spec) spec = probe_spec_parse(" g:e=ns::f@a.cpp:3\tn=p->q[1]:string@user %di\r\n", NULL);
	const struct argument_spec *argument = &g_array_index(spec->arguments, struct argument_spec, 0);

	assert_string_equal(spec->group, "g");
	assert_string_equal(spec->event, "e");
	assert_string_equal(spec->function, "ns::f");
	assert_string_equal(spec->file, "a.cpp");
	assert_int_equal(spec->first_line, 3);
	assert_int_equal(spec->arguments->len, 2);
	assert_string_equal(argument->name, "n");
	assert_string_equal(argument->expression, "p->q[1]");
	assert_string_equal(argument->type, "string");
	assert_true(argument->in_user_memory);
}

static void special_characters_can_be_part_of_a_name(G_GNUC_UNUSED void **state)
{
	OWNED(probe_spec) quoted = probe_spec_parse("\"<T as U>::operator+=\"%return", NULL);
	OWNED(probe_spec) escaped = probe_spec_parse("a\\:\\:b\\@plt", NULL);

	assert_string_equal(quoted->function, "<T as U>::operator+=");
	assert_true(quoted->is_return);
	assert_string_equal(escaped->function, "a::b@plt");
}

static void symbols_match_as_people_name_them(G_GNUC_UNUSED void **state)
{
	static const struct {
		const char *pattern, *symbol;
		bool matches;
	} cases[] = {
		{ "parse", "parse.isra.0", true },
		{ "parse", "parse.constprop.0.isra.0", true },
		{ "parse", "parse@@V_2", true },
		{ "parse", "parse@plt", false },
		{ "parse", "parse.part.0", false },
		{ "pars*", "parse.cold", false },
		{ "*.cold", "parse.cold", true },
		{ "parse", "reparse", false },
		{ "parse", "parse.argprom", true },
		{ "main", "main.coldStart", false },
		{ "main.*", "main.part.func1", true },
		{ "b::f", "_ZN1a1b1fEv", true },
		{ "c::f", "_ZN1a1b1fEv", false },
		{ "a::b::f", "_ZN1a1bIiE1fEv", true },
		{ "b::~b", "_ZN1a1bD2Ev", true },
		{ "b::operator<", "_ZN1a1bltERKS0_", true },
		{ "sell", "_ZN4shop4sell17h0123456789abcdefE", true },
		{ "main.(*T).Run", "main.(*T).Run", true },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct name_pattern pattern;

		name_pattern_init(&pattern, cases[i].pattern);
		if (name_pattern_matches_symbol(&pattern, cases[i].symbol) != cases[i].matches)
			fail_msg("'%s' against '%s'", cases[i].pattern, cases[i].symbol);
		name_pattern_deinit(&pattern);
	}
}

static void marker_operands_become_fetches(G_GNUC_UNUSED void **state)
{
	static const struct {
		uint16_t machine;
		const char *operand, *fetch;
	} cases[] = {
		{ EM_X86_64, "%eax", "%ax" },		{ EM_X86_64, "%sil", "%si" },
		{ EM_X86_64, "%r12d", "%r12" },		{ EM_X86_64, "-20(%rbp)", "-20(%bp)" },
		{ EM_X86_64, "(%rdi)", "+0(%di)" },	{ EM_X86_64, "$-5", "\\-5" },
		{ EM_X86_64, "%ah", "none" },		{ EM_X86_64, "8(%rax,%rbx,4)", "none" },
		{ EM_X86_64, "%xmm0", "none" },		{ EM_AARCH64, "w3", "%x3" },
		{ EM_AARCH64, "[sp, 28]", "+28(%sp)" }, { EM_AARCH64, "[x19]", "+0(%x19)" },
		{ EM_AARCH64, "42", "\\42" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *fetch = operand_translate(cases[i].machine, cases[i].operand);

		assert_string_equal(fetch ? fetch : "none", cases[i].fetch);
	}
}

static void filters_combine_wildcards(G_GNUC_UNUSED void **state)
{
	assert_true(name_filter_matches("a* & !(*b | *c) | z", "ad"));
	assert_false(name_filter_matches("a* & !(*b | *c) | z", "ac"));
	assert_true(name_filter_matches_event("parse", "probe_server", "parse"));
	assert_false(name_filter_matches_event("probe:*", "probe_server", "parse"));
	assert_false(name_filter_check("(a", NULL));
	assert_false(name_filter_check("a |", NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_request_is_taken_apart),
		cmocka_unit_test(special_characters_can_be_part_of_a_name),
		cmocka_unit_test(symbols_match_as_people_name_them),
		cmocka_unit_test(marker_operands_become_fetches),
		cmocka_unit_test(filters_combine_wildcards),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
