/* The appenders of common/cli/text.h against printf. */
#include "common/cli/text.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define ROUNDS 20000

#define assert_like_printf(append, ...)                                                                                \
	do {                                                                                                           \
		g_autoptr(GString) text = g_string_new(NULL);                                                          \
		g_autofree char *expected = g_strdup_printf(__VA_ARGS__);                                              \
                                                                                                                       \
		append;                                                                                                \
		assert_string_equal(text->str, expected);                                                              \
	} while (0)

/* Numbers of every length, and those next to a power of ten. */
static uint64_t any_number(GRand *random)
{
	uint64_t value = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random), power = 1;

	if (g_rand_boolean(random))
		return value >> g_rand_int_range(random, 0, 64);
	for (int digits = g_rand_int_range(random, 0, 20); digits; digits--)
		power *= 10;
	return power + g_rand_int_range(random, -1, 2);
}

static void integers_print_as_printf_prints_them(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t value = any_number(random);
		int width = g_rand_int_range(random, -24, 25), digits = ABS(width);

		assert_like_printf(text_unsigned(text, value, width), "%*" PRIu64, width, value);
		assert_like_printf(text_signed(text, (int64_t)-value, width), "%*" PRId64, width, (int64_t)-value);
		assert_like_printf(text_hex(text, value, width), "%*" PRIx64, width, value);
		assert_like_printf(text_unsigned_zeros(text, value, digits), "%0*" PRIu64, digits, value);
		assert_like_printf(text_hex_zeros(text, value, digits), "%0*" PRIx64, digits, value);
		assert_like_printf(hex_column(text_extend(text, HEX_COLUMN_WIDTH), value), "%16" PRIx64, value);
		assert_like_printf(text_six_digits(text, (uint32_t)value), "%06" PRIu32, (uint32_t)value % 1000000);
		assert_like_printf(text_fixed(text, value, 6, 12), "%5" PRIu64 ".%06" PRIu64, value / 1000000,
				   value % 1000000);
	}
}

static void hundredths_round_as_printf_rounds_them(G_GNUC_UNUSED void **state)
{
	for (int thousandths = -10; thousandths <= 100000; thousandths++)
		assert_like_printf(text_percent(text, thousandths / 1000.0, 6), "%6.2f%%", thousandths / 1000.0);
	assert_like_printf(text_hundredths(text, 1e30, 0), "%.2f", 1e30);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(integers_print_as_printf_prints_them),
		cmocka_unit_test(hundredths_round_as_printf_rounds_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
