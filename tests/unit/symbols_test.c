#include "common/symbols/demangle.h"
#include "common/symbols/kernel_symbols.h"
#include "common/symbols/list_line.h"
#include "common/symbols/range_index.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const char *name_at(const struct symbol_table *table, uint64_t address)
{
	const struct symbol *symbol = symbol_table_find(table, address);

	return symbol ? symbol->name : "";
}

static struct symbol_table *table_of(const struct symbol *symbols, size_t count)
{
	struct symbol_table *table = symbol_table_create();

	for (size_t i = 0; i < count; i++)
		symbol_table_add(table, symbols[i]);
	symbol_table_finish(table);
	return table;
}

static void sizes_and_nesting_decide_the_holder(G_GNUC_UNUSED void **state)
{
	static const struct symbol symbols[] = {
		{ 0x300, "unsized", 0, STB_GLOBAL, STT_FUNC },
		{ 0x100, "outer", 0x80, STB_GLOBAL, STT_FUNC },
		{ 0x110, "label", 0, STB_LOCAL, STT_NOTYPE },
		{ 0x120, "inner", 0x10, STB_LOCAL, STT_FUNC },
		{ 0x340, NULL },
		{ 0x400, "last", 0, STB_GLOBAL, STT_FUNC },
	};
	OWNED(symbol_table) table = table_of(symbols, G_N_ELEMENTS(symbols));

	assert_string_equal(name_at(table, 0xff), "");
	assert_string_equal(name_at(table, 0x118), "outer");
	assert_string_equal(name_at(table, 0x12f), "inner");
	assert_string_equal(name_at(table, 0x130), "outer");
	assert_string_equal(name_at(table, 0x180), "");
	assert_string_equal(name_at(table, 0x33f), "unsized");
	assert_string_equal(name_at(table, 0x340), "");
	assert_string_equal(name_at(table, 0x1fff), "last");
	assert_string_equal(name_at(table, 0x2000), "");
}

static void the_alias_is_the_one_perf_shows(G_GNUC_UNUSED void **state)
{
	/* Each is preferred to all that follow it. */
	static const struct symbol aliases[] = {
		{ 16, "_ZN1a1b1c1dEv", 4, STB_GLOBAL, STT_FUNC }, { 16, "sys_read", 4, STB_GLOBAL, STT_FUNC },
		{ 16, "SyS_read", 4, STB_GLOBAL, STT_FUNC },	  { 16, "read", 4, STB_GLOBAL, STT_FUNC },
		{ 16, "__libc_read", 4, STB_GLOBAL, STT_FUNC },	  { 16, "local_read", 4, STB_LOCAL, STT_FUNC },
		{ 16, "a_weak_read", 4, STB_WEAK, STT_FUNC },	  { 16, "untyped_read", 4, STB_GLOBAL, STT_NOTYPE },
	};

	for (size_t best = 0; best < G_N_ELEMENTS(aliases); best++) {
		OWNED(symbol_table) table = symbol_table_create();

		for (size_t i = G_N_ELEMENTS(aliases); i-- > best;)
			symbol_table_add(table, aliases[i]);
		symbol_table_finish(table);
		assert_string_equal(name_at(table, 17), aliases[best].name);
	}
}

static void any_addresses_sort(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	OWNED(symbol_table) table = symbol_table_create();

	for (uint16_t i = 0; i < 5000; i++)
		symbol_table_add(table, (struct symbol){ (uint64_t)g_rand_int_range(random, 0, 300) << i % 56, "f", 1,
							 .section = i });
	symbol_table_finish(table);
	assert_int_equal(table->count, 5000);
	for (const struct symbol *symbol = table->symbols + 1; symbol < table->symbols + table->count; symbol++)
		assert_true(symbol->start == symbol[-1].start ? symbol->section > symbol[-1].section
							      : symbol->start > symbol[-1].start);
}

static void large_tables_find_each_symbol_however_it_is_spread(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);

	for (unsigned widest_gap = 0; widest_gap <= 52; widest_gap += 13) {
		OWNED(symbol_table) table = symbol_table_create();
		uint64_t start = 100;

		for (size_t i = 0; i < 2000; i++) {
			symbol_table_add(table, (struct symbol){ start, "f", 4, STB_GLOBAL, STT_FUNC });
			start += 4 + (UINT64_C(1) << (i % 100 ? g_rand_int_range(random, 0, 6) : (int)widest_gap));
		}
		symbol_table_finish(table);
		for (const struct symbol *symbol = table->symbols; symbol < table->symbols + table->count; symbol++) {
			assert_null(symbol_table_holder(table, symbol->start - 1));
			assert_ptr_equal(symbol_table_holder(table, symbol->start), symbol);
			assert_ptr_equal(symbol_table_holder(table, symbol->start + 3), symbol);
			assert_null(symbol_table_holder(table, symbol->start + 4));
		}
		assert_null(symbol_table_holder(table, UINT64_MAX));
	}
}

static void hex_is_read_as_strtoull_reads_it(G_GNUC_UNUSED void **state)
{
	static const char digits[] = "0123456789abcdefABCDEF", neighbours[] = "/:@G`g\x10\xb0\xe1";
	g_autoptr(GRand) random = g_rand_new_with_seed(4);

	for (int round = 0; round < 20000; round++) {
		int length = g_rand_int_range(random, 1, 19);
		char text[32] = { 0 }, *end;
		uint64_t value;

		for (int i = 0; i < length; i++)
			text[i] = digits[g_rand_int_range(random, 0, sizeof(digits) - 1)];
		if (round % 2)
			text[g_rand_int_range(random, 0, length)] = neighbours[round / 2 % (sizeof(neighbours) - 1)];
		g_strlcat(text, " T a_name", sizeof(text));
		errno = 0;

		uint64_t expected = strtoull(text, &end, 16);
		bool is_number = end == text + length && !errno;
		struct cursor line = cursor_over(text, strlen(text), false);

		assert_int_equal(line_take_hex(&line, &value), is_number);
		assert_true(!is_number || (value == expected && *line.at == 'T'));
	}
}

static void ranges_agree_with_a_linear_search(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	struct range_index index = { 0 };
	uint32_t expected[3000];

	memset(expected, 0xff, sizeof(expected));
	for (uint32_t value = 0; value < 200; value++) {
		int start = g_rand_int_range(random, 0, 2500),
		    end = start + g_rand_int_range(random, 1, value % 20 ? 20 : 400);

		range_index_add(&index, start, end, value);
		while (start < end)
			expected[start++] = value;
	}
	range_index_finish(&index);
	for (size_t address = 0; address < G_N_ELEMENTS(expected); address++)
		assert_int_equal(range_index_find(&index, address), expected[address]);
	range_index_deinit(&index);
}

static void kallsyms_keeps_modules_apart_and_skips_the_rest(G_GNUC_UNUSED void **state)
{
	static const char list[] = "\xef\xbb\xbf"
				   "1000 T first\r0000 T hidden\nnonsense\n1100 r constant\n1200 T\n"
				   "9000 t in_module\t[mod]\r\n  1300   t   no_newline";
	g_autoptr(GBytes) text = g_bytes_new_static(list, strlen(list));
	OWNED(kallsyms) kallsyms = kallsyms_parse(text);

	assert_int_equal(kallsyms->kernel->count, 2);
	assert_string_equal(name_at(kallsyms->kernel, 0x12ff), "first");
	assert_string_equal(name_at(kallsyms->kernel, 0x1300), "no_newline");
	assert_string_equal(name_at(g_hash_table_lookup(kallsyms->modules, "mod"), 0x9000), "in_module");
}

static void assert_demangles(const char *name, const char *expected)
{
	g_autofree char *demangled = demangle(name);

	assert_string_equal(demangled ?: "", expected);
}

static void names_lose_parameters_hashes_and_versions(G_GNUC_UNUSED void **state)
{
	assert_demangles("main", "");
	assert_demangles("_Znonsense", "");
	assert_demangles("_ZN1a1bEi.cold", "a::b");
	assert_demangles("_Znwm@plt", "operator new@plt");
	assert_demangles("_Znwm@@GLIBCXX_3.4", "operator new");
	assert_demangles("_ZN3std2io5stdio6_print17h0123456789abcdefE.llvm.123", "std::io::stdio::_print");
}

static void signatures_keep_parameters_and_clones(G_GNUC_UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "_ZN1a1bEi.cold", "a::b(int) [clone .cold]" },
		{ "_Z1fIbEvT_@plt", "void f<bool>(bool)@plt" },
		{ "_ZN4a..b1c17h0123456789abcdefE.llvm.123", "a::b::c" },
		{ "_RNvCs1234_7mycrate4line.warm", "mycrate::line.warm" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *signature = demangle_signature(cases[i][0]);

		assert_string_equal(signature, cases[i][1]);
	}
}

static void long_names_are_demangled_but_explosive_ones_are_not(G_GNUC_UNUSED void **state)
{
	g_autofree char *word = g_strnfill(2000, 'x'), *name = g_strdup_printf("_Z2000%sv", word);
	g_autoptr(GString) explosive = g_string_new("_Z1fI1aIiE");

	assert_demangles(name, word);
	for (const char *previous = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *previous; previous++)
		g_string_append_printf(explosive, "S0_IS%c_S%c_E", *previous, *previous);
	assert_demangles(g_string_append(explosive, "Evv")->str, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes_and_nesting_decide_the_holder),
		cmocka_unit_test(the_alias_is_the_one_perf_shows),
		cmocka_unit_test(any_addresses_sort),
		cmocka_unit_test(large_tables_find_each_symbol_however_it_is_spread),
		cmocka_unit_test(hex_is_read_as_strtoull_reads_it),
		cmocka_unit_test(ranges_agree_with_a_linear_search),
		cmocka_unit_test(kallsyms_keeps_modules_apart_and_skips_the_rest),
		cmocka_unit_test(names_lose_parameters_hashes_and_versions),
		cmocka_unit_test(signatures_keep_parameters_and_clones),
		cmocka_unit_test(long_names_are_demangled_but_explosive_ones_are_not),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
