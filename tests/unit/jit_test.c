#include "common/symbols/jit_formats.h"
#include "format/put.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const char *name_at(const struct jit_codes *codes, uint64_t address, uint64_t time)
{
	const struct jit_code *code = jit_codes_find(codes, address, time).code;

	return code ? code->name : "";
}

static const struct jit_code *find_slowly(const struct jit_codes *codes, uint64_t address, uint64_t time)
{
	const struct jit_code *best = NULL;

	for (size_t i = 0; i < codes->by_number->len; i++) {
		const struct jit_code *code = g_ptr_array_index(codes->by_number, i);

		if (address - code->start < code->size && code->time <= time && (!best || code->time >= best->time))
			best = code;
	}
	return best;
}

static void overlapping_code_is_found_by_time(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	OWNED(jit_codes) codes = jit_codes_create();

	for (int i = 0; i < 1000; i++) {
		struct jit_code code = { g_rand_int_range(random, 0, 1 << 18), g_rand_int_range(random, 1, 500),
					 g_rand_int_range(random, 1, 2 << g_rand_int_range(random, 0, 15)) };

		jit_codes_add(codes, &code);
	}
	for (int i = 0; i < 2000; i++) {
		uint64_t address = g_rand_int_range(random, 0, 1 << 18), time = g_rand_int_range(random, 0, 600);
		struct jit_match match = jit_codes_find(codes, address, time);

		assert_ptr_equal(match.code, find_slowly(codes, address, time));
		assert_ptr_equal(match.code, find_slowly(codes, address, match.from));
		assert_ptr_equal(match.code, find_slowly(codes, address, match.until));
	}
}

static void a_map_is_read_however_it_was_saved(G_GNUC_UNUSED void **state)
{
	static const char text[] =
		"\xef\xbb\xbf"
		"1000 10 first\r\n\n# a comment\n  0x2000\t0X10   a name with spaces \n"
		"3000 10 f\n4000 10\n11111111111111111 10 too long\n1008 4 later\n5000 10 unfinished";
	OWNED(jit_codes) codes = jit_codes_create();
	size_t taken = perf_map_parse(codes, (struct span){ (const uint8_t *)text, sizeof(text) - 1 }, true);

	assert_string_equal(text + taken, "5000 10 unfinished");
	assert_int_equal(codes->by_number->len, 5);
	assert_string_equal(name_at(codes, 0x100f, 0), "first");
	assert_string_equal(name_at(codes, 0x1008, 0), "later");
	assert_string_equal(name_at(codes, 0x1010, 0), "");
	assert_string_equal(name_at(codes, 0x2000, 0), "a name with spaces");
	assert_string_equal(name_at(codes, 0x3000, 0), "f");
	assert_string_equal(name_at(codes, 0x5000, 0), "unfinished");
}

static void put_words(GByteArray *dump, const uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		put_u64(dump, words[i]);
}

static void put_file_header(GByteArray *dump)
{
	put_u32(dump, 0x4a695444);
	put_u32(dump, 1);
	put_u32(dump, 40);
	put_u32(dump, 62);
	put_words(dump, (const uint64_t[]){ 0, 0, 0 }, 3);
}

static void put_load(GByteArray *dump, uint64_t time, uint64_t address, const char name[static 4])
{
	put_u32(dump, 0);
	put_u32(dump, 60);
	put_words(dump, (const uint64_t[]){ time, 0, address, address, 16, 0 }, 6);
	g_byte_array_append(dump, (const uint8_t *)name, 4);
}

static void a_dump_is_read_in_any_pieces_across_moves_and_a_repeated_header(G_GNUC_UNUSED void **state)
{
	g_autoptr(GByteArray) dump = g_byte_array_new();

	put_file_header(dump);
	put_load(dump, 100, 0x1000, "old");
	put_file_header(dump);
	put_u32(dump, 1);
	put_u32(dump, 64);
	put_words(dump, (const uint64_t[]){ 200, 0, 0x2000, 0x1000, 0x2000, 16, 0 }, 7);
	g_byte_array_append(dump, (const uint8_t *)"the end of a record", 19);
	put_load(dump, 300, 0x1000, "new");
	for (size_t split = 0; split <= dump->len; split++) {
		OWNED(jit_codes) codes = jit_codes_create();
		struct jitdump_parser parser = { 0 };
		size_t taken = jitdump_parse(&parser, codes, (struct span){ dump->data, split });

		taken += jitdump_parse(&parser, codes, (struct span){ dump->data + taken, dump->len - taken });
		jitdump_parser_deinit(&parser);
		assert_int_equal(taken, dump->len);
		assert_string_equal(name_at(codes, 0x1000, 299), "old");
		assert_string_equal(name_at(codes, 0x1000, 300), "new");
		assert_string_equal(name_at(codes, 0x2000, 199), "");
		assert_string_equal(name_at(codes, 0x2000, 200), "old");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(overlapping_code_is_found_by_time),
		cmocka_unit_test(a_map_is_read_however_it_was_saved),
		cmocka_unit_test(a_dump_is_read_in_any_pieces_across_moves_and_a_repeated_header),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
