/* Payloads as text: tracepoints against libtraceevent itself, BTF types, and hex. */
#include "common/trace/payload.h"
#include "common/trace/tracepoints.h"
#include "tests/unit/tracing_sample.h"

#include <bpf/btf.h>
#include <event-parse.h>
#include <setjmp.h>
#include <stdarg.h>
#include <trace-seq.h>

#include <cmocka.h>

struct payload {
	uint16_t type;
	int16_t small;
	int32_t count;
	uint64_t wide[2];
	char comm[8];
	uint32_t path_place;
	char path[8];
};

static const char fields[] = "name: thing\nID: 7\nformat:\n"
			     "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
			     "\tfield:short small;\toffset:2;\tsize:2;\tsigned:1;\n"
			     "\tfield:int count;\toffset:4;\tsize:4;\tsigned:1;\n"
			     "\tfield:unsigned long first;\toffset:8;\tsize:8;\tsigned:0;\n"
			     "\tfield:unsigned long wide[2];\toffset:8;\tsize:16;\tsigned:0;\n"
			     "\tfield:char comm[8];\toffset:24;\tsize:8;\tsigned:0;\n"
			     "\tfield:__data_loc char[] path;\toffset:32;\tsize:4;\tsigned:0;\n\nprint fmt: ";

static const struct payload plain = {
	SAMPLE_TRACEPOINT_ID, -2, 5, { 0x1234, 0 }, "a b", 8 << 16 | offsetof(struct payload, path), "/x\n"
};

struct fixture {
	char *format;
	struct header *header;
	struct tracepoints *tracepoints;
	struct tracepoint *tracepoint;
	GString *text;
};

static const char *name_function(G_GNUC_UNUSED void *data, uint64_t runtime_addr, uint64_t *start)
{
	*start = runtime_addr & ~UINT64_C(0xff);
	return "function";
}

static struct fixture fixture_create(const char *print_format)
{
	struct fixture fixture = { g_strconcat(fields, print_format, "\n", NULL), .text = g_string_new(NULL) };

	fixture.header = header_with_format((struct span){ (const uint8_t *)fixture.format, strlen(fixture.format) },
					    "0x1234 : \"constant\"\n");
	fixture.tracepoints = tracepoints_create(fixture.header, name_function, NULL);
	fixture.tracepoint = tracepoints_find(fixture.tracepoints, header_event(fixture.header, 0));
	assert_non_null(fixture.tracepoint);
	return fixture;
}

static void fixture_destroy(struct fixture *fixture)
{
	tracepoints_destroy(fixture->tracepoints);
	header_destroy(fixture->header);
	g_string_free(fixture->text, TRUE);
	g_free(fixture->format);
}

static const char *printed(struct fixture *fixture, const struct payload *payload, size_t size)
{
	tracepoint_print(fixture->tracepoint, (struct span){ (const uint8_t *)payload, size },
			 g_string_truncate(fixture->text, 0));
	return fixture->text->str;
}

static void assert_prints(const char *print_format, size_t size, const char *expected)
{
	struct fixture fixture = fixture_create(print_format);

	assert_string_equal(printed(&fixture, &plain, size), expected);
	fixture_destroy(&fixture);
}

static void assert_like_the_library(const char *print_format)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct fixture fixture = fixture_create(print_format);
	struct tep_handle *tep = tep_alloc();
	struct trace_seq expected;

	tep_set_long_size(tep, sizeof(uint64_t));
	assert_int_equal(tep_parse_event(tep, fixture.format, strlen(fixture.format), "own"), 0);
	trace_seq_init(&expected);
	for (int round = 0; round < 500; round++) {
		struct payload payload = plain;
		struct tep_record record = { .data = &payload, .size = sizeof(payload) };

		payload.small = (int16_t)g_rand_int_range(random, -300, 300);
		payload.count = (int32_t)g_rand_int(random) >> g_rand_int_range(random, 0, 32);
		payload.wide[0] = (uint64_t)g_rand_int(random) << g_rand_int_range(random, 0, 64);
		payload.wide[1] = g_rand_int_range(random, 0, 8);
		g_snprintf(payload.path, sizeof(payload.path), "/%d", g_rand_int_range(random, 0, 200));
		trace_seq_reset(&expected);
		tep_print_event(tep, &expected, &record, "%s", TEP_PRINT_INFO);
		trace_seq_terminate(&expected);
		assert_string_equal(printed(&fixture, &payload, sizeof(payload)), expected.buffer);
	}
	trace_seq_destroy(&expected);
	tep_free(tep);
	fixture_destroy(&fixture);
}

static void pieces_add_up_to_the_librarys_text(G_GNUC_UNUSED void **state)
{
	assert_like_the_library(
		"\"%d %u %x %05d %7d %03u\", REC->count, REC->count, REC->count, REC->count, REC->count, "
		"REC->count");
	assert_like_the_library(
		"\"%hd %hhu %ld %lu 0x%08lx %llx %p %zu\", REC->small, REC->small, REC->first, REC->first, "
		"((unsigned long)(REC->first)), REC->wide[0], REC->first, REC->wide[1]");
	assert_like_the_library("\"100%% \\\"%s\\\" %s|%-8s|%.*s\", REC->comm, __get_str(path), __get_str(path), "
				"REC->wide[1], REC->comm");
	assert_like_the_library("\"%s,%s,%s %#x\", __print_flags(REC->wide[1], \"|\", { 1, \"A,(\" }, { 4, \"C\" }), "
				"__print_symbolic(REC->wide[1], { 2, \"two\" }), REC->count & 1 ? \"odd\" : \"even\", "
				"(REC->count >> 4) / 10");
	assert_like_the_library("\"%s %s\", __print_hex(REC->comm, REC->wide[1]), __print_array(REC->wide, 2, 8)");
}

static void kernel_addresses_are_named(G_GNUC_UNUSED void **state)
{
	assert_prints("\"%pS %ps %s\", (void *)REC->first, REC->first, REC->first", sizeof(plain),
		      "function+0x34 function constant");
}

static void a_short_keeps_its_sign(G_GNUC_UNUSED void **state)
{
	assert_prints("\"%d\", REC->small", sizeof(plain), "-2");
}

static void strings_stay_text_and_a_short_payload_reads_as_zeros(G_GNUC_UNUSED void **state)
{
	assert_prints("\"%s %5s\", __get_str(path), __get_str(path)", sizeof(plain), "/x\\x0a   /x\\x0a");
	assert_prints("\"%d %lx <%s>\", REC->count, REC->first, __get_str(path)", 8, "5 0 <>");
}

static void a_format_that_is_not_safe_shows_the_fields(G_GNUC_UNUSED void **state)
{
	static const char *const formats[] = { "\"%d\", REC->count / REC->wide[1]", "\"%999999999d\", REC->count",
					       "\"%d %d\", REC->count", "\"%d\", helper(REC->count)", "\"%n\", 1" };

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		struct fixture fixture = fixture_create(formats[i]);

		assert_true(g_str_has_prefix(printed(&fixture, &plain, sizeof(plain)),
					     "[FAILED TO PARSE] small=-2 count=5 "));
		fixture_destroy(&fixture);
	}
}

static void a_field_prints_as_in_the_whole_text(G_GNUC_UNUSED void **state)
{
	static const char *const expected[][2] = { { "comm", "a b" }, { "first", "0x1234+" }, { "count", "5" } };
	struct fixture fixture =
		fixture_create("\"comm=%s first=0x%lx%s end\", REC->comm, REC->first, REC->count ? \"+\" : \"\"");

	for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
		tracepoint_print_field(fixture.tracepoint, tracepoint_find_field(fixture.tracepoint, expected[i][0]),
				       (struct span){ (const uint8_t *)&plain, sizeof(plain) },
				       g_string_truncate(fixture.text, 0));
		assert_string_equal(fixture.text->str, expected[i][1]);
	}
	fixture_destroy(&fixture);
}

/* struct { int count; char name[4]; int pair[2]; struct { int low : 3, high : 5; } bits; enum { OFF, ON } state; } */
static GBytes *make_payload_types(void)
{
	struct btf *btf = btf__new_empty();
	int integer = btf__add_int(btf, "int", 4, BTF_INT_SIGNED), character = btf__add_int(btf, "char", 1, 0);
	int name = btf__add_array(btf, integer, character, 4), pair = btf__add_array(btf, integer, integer, 2);
	int state = btf__add_enum(btf, NULL, 4);

	btf__add_enum_value(btf, "OFF", 0);
	btf__add_enum_value(btf, "ON", 1);

	int bits = btf__add_struct(btf, NULL, 4);

	btf__add_field(btf, "low", integer, 0, 3);
	btf__add_field(btf, "high", integer, 3, 5);

	int whole = btf__add_struct(btf, "whole", 24);

	btf__add_field(btf, "count", integer, 0, 0);
	btf__add_field(btf, "name", name, 32, 0);
	btf__add_field(btf, "pair", pair, 64, 0);
	btf__add_field(btf, "bits", bits, 128, 0);
	btf__add_field(btf, "state", state, 160, 0);

	GByteArray *feature = g_byte_array_new();
	uint32_t size;
	const void *raw = btf__raw_data(btf, &size);

	put_u32(feature, 1);
	put_u32(feature, 0);
	put_u32(feature, whole);
	put_u32(feature, size);
	put_bytes(feature, raw, size);
	btf__free(btf);
	return g_byte_array_free_to_bytes(feature);
}

static void a_struct_prints_by_its_btf(G_GNUC_UNUSED void **state)
{
	static const int32_t payload[] = { -7, 'a' | '\t' << 8, 1, -1, 7 | 9 << 3, 1 };
	OWNED(header) header = header_create();
	const struct event *event = header_add_event(header, &(struct perf_event_attr){ 0 }, PERF_ATTR_SIZE_VER0, NULL);
	g_autoptr(GString) text = g_string_new(NULL);

	header_set_feature(header, FEATURE_PAYLOAD_TYPES, make_payload_types());

	struct payload_type *type = payload_type_create(header, event);

	payload_type_print(type, (struct span){ (const uint8_t *)payload, sizeof(payload) }, text);
	assert_string_equal(text->str, "count=-7 name=\"a\\x09\" pair={1,-1} bits.low=-1 bits.high=9 state=ON");
	payload_type_print(type, (struct span){ (const uint8_t *)payload, 4 }, g_string_truncate(text, 0));
	assert_string_equal(text->str, "count=-7");
	payload_type_destroy(type);
}

static void a_payload_without_a_type_prints_as_perf_prints_it(G_GNUC_UNUSED void **state)
{
	g_autoptr(GString) text = g_string_new(NULL);

	payload_print_hex(text, (struct span){ (const uint8_t *)"some text\0\0", 12 });
	assert_string_equal(text->str, "\n      BPF output: 0000: 73 6f 6d 65 20 74 65 78  some tex\n"
				       "                  0008: 74 00 00 00              t...    \n"
				       "      BPF string: \"some text\"\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pieces_add_up_to_the_librarys_text),
		cmocka_unit_test(kernel_addresses_are_named),
		cmocka_unit_test(a_short_keeps_its_sign),
		cmocka_unit_test(strings_stay_text_and_a_short_payload_reads_as_zeros),
		cmocka_unit_test(a_format_that_is_not_safe_shows_the_fields),
		cmocka_unit_test(a_field_prints_as_in_the_whole_text),
		cmocka_unit_test(a_struct_prints_by_its_btf),
		cmocka_unit_test(a_payload_without_a_type_prints_as_perf_prints_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
