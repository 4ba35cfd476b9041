#include "common/cli/text.h"

#include <math.h>
#include <stdlib.h>

static const uint64_t powers_of_ten[] = {
	1,
	10,
	100,
	1000,
	10000,
	100000,
	1000000,
	10000000,
	100000000,
	1000000000,
	10000000000,
	100000000000,
	1000000000000,
	10000000000000,
	100000000000000,
	1000000000000000,
	10000000000000000,
	100000000000000000,
	1000000000000000000,
	10000000000000000000U,
};

static int bit_count(uint64_t value)
{
	return 64 - __builtin_clzll(value | 1);
}

static int decimal_length(uint64_t value)
{
	int estimate = bit_count(value) * 1233 >> 12; /* 1233 / 4096 is just under log10(2) */

	return estimate + ((value | 1) >= powers_of_ten[estimate]);
}

static int hex_length(uint64_t value)
{
	return (bit_count(value) + 3) / 4;
}

/* Write the last @length digits of @value, and return the rest of it. */
static inline uint64_t write_decimal(char *to, uint64_t value, int length)
{
	static const char pairs[] = "00010203040506070809101112131415161718192021222324252627282930313233343536373839"
				    "40414243444546474849505152535455565758596061626364656667686970717273747576777879"
				    "8081828384858687888990919293949596979899";

	for (; length >= 2; length -= 2, value /= 100)
		memcpy(to + length - 2, pairs + value % 100 * 2, 2);
	if (!length)
		return value;
	*to = (char)('0' + value % 10);
	return value / 10;
}

static inline void write_hex(char *to, uint64_t value, int length)
{
	for (; length; value >>= 4)
		to[--length] = "0123456789abcdef"[value & 0xf];
}

/* Room for @length bytes, with their padding in place. */
static inline char *extend_padded(GString *text, int length, int width)
{
	if (abs(width) <= length)
		return text_extend(text, length);

	char *field = memset(text_extend(text, abs(width)), ' ', abs(width));

	return width > 0 ? field + width - length : field;
}

void text_unsigned(GString *text, uint64_t value, int width)
{
	int length = decimal_length(value);

	write_decimal(extend_padded(text, length, width), value, length);
}

void text_signed(GString *text, int64_t value, int width)
{
	if (value >= 0) {
		text_unsigned(text, value, width);
		return;
	}

	int length = decimal_length(-(uint64_t)value);
	char *to = extend_padded(text, length + 1, width);

	*to = '-';
	write_decimal(to + 1, -(uint64_t)value, length);
}

void text_hex(GString *text, uint64_t value, int width)
{
	int length = hex_length(value);

	write_hex(extend_padded(text, length, width), value, length);
}

void text_unsigned_zeros(GString *text, uint64_t value, int digits)
{
	int length = MAX(decimal_length(value), digits);

	write_decimal(text_extend(text, length), value, length);
}

void text_hex_zeros(GString *text, uint64_t value, int digits)
{
	int length = MAX(hex_length(value), digits);

	write_hex(text_extend(text, length), value, length);
}

void text_fixed(GString *text, uint64_t value, int decimals, int width)
{
	int whole = MAX(decimal_length(value) - decimals, 1);
	char *to = extend_padded(text, whole + 1 + decimals, width);

	to[whole] = '.';
	write_decimal(to, write_decimal(to + whole + 1, value, decimals), whole);
}

void text_hundredths(GString *text, double value, int width)
{
	double scaled = value * 100;

	/* Only printf knows which way an apparent tie really lies. */
	if (signbit(value) || !(scaled < 1e15) || scaled - floor(scaled) == 0.5)
		g_string_append_printf(text, "%*.2f", width, value);
	else
		text_fixed(text, llrint(scaled), 2, width);
}
