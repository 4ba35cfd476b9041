/* Text that several threads print must be what one would have. */
#include "format/descriptor.h"
#include "report/output/team.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define PART_COUNT 300

struct tally {
	gint parts, members;
	gint longest_text;
};

/* Some parts are empty, most are short, and a few are several blocks long. */
static size_t line_count(size_t part)
{
	return part % 37 == 5 ? OUTPUT_BLOCK_SIZE / 2 : part * 7919 % 101;
}

static void print_lines(void *tally_pointer, size_t part, struct output *output)
{
	struct tally *tally = tally_pointer;

	g_atomic_int_inc(&tally->parts);
	for (size_t line = 0; line < line_count(part); line++) {
		text_unsigned(output->text, part * 1000000 + line, 0);
		output_end_line(output);
		if (output->text->len > (size_t)g_atomic_int_get(&tally->longest_text))
			g_atomic_int_set(&tally->longest_text, (gint)output->text->len);
	}
}

static void *count_member(void *tally, G_GNUC_UNUSED struct output *output)
{
	g_atomic_int_inc(&((struct tally *)tally)->members);
	return tally;
}

static void uncount_member(void *tally)
{
	g_atomic_int_add(&((struct tally *)tally)->members, -1);
}

static void parts_keep_their_order_in_bounded_memory(G_GNUC_UNUSED void **state)
{
	AUTO_CLOSE int fd = temporary_file_open(NULL);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd), *printed = NULL;
	g_autoptr(GString) expected = g_string_new("before\n");
	OWNED(output) output = output_open(path, NULL);
	struct tally tally = { 0 };

	text_string(output->text, "before\n");
	team_print(output, &(struct team_opts){ &tally, PART_COUNT, count_member, uncount_member, print_lines });
	text_string(output->text, "after\n");
	assert_true(output_finish(output, NULL));

	for (size_t part = 0; part < PART_COUNT; part++)
		for (size_t line = 0; line < line_count(part); line++)
			g_string_append_printf(expected, "%zu\n", part * 1000000 + line);
	assert_true(g_file_get_contents(path, &printed, NULL, NULL));
	assert_true(g_str_equal(printed, g_string_append(expected, "after\n")->str));
	assert_int_equal(tally.members, 0);
	assert_in_range(tally.longest_text, 1, OUTPUT_BLOCK_SIZE);
}

static void a_full_disk_ends_the_work_and_is_reported(G_GNUC_UNUSED void **state)
{
	OWNED(output) output = output_open("/dev/full", NULL);
	struct tally tally = { 0 };

	team_print(output, &(struct team_opts){ &tally, PART_COUNT, count_member, uncount_member, print_lines });
	assert_false(output_finish(output, NULL));
	assert_in_range(tally.parts, 1, PART_COUNT / 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(parts_keep_their_order_in_bounded_memory),
		cmocka_unit_test(a_full_disk_ends_the_work_and_is_reported),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
