#include "common/cli/text.h"

#include <math.h>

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

/*
 * Digits are made eight at a time within one word, since loops over them mispredict their ends. The writers store
 * whole words, so each needs SLACK bytes of room behind its digits.
 */
#define SLACK 16

/* @characters has its first in the lowest byte. Store the last @count of them. */
static inline void store_last(char *to, uint64_t characters, int count)
{
	uint64_t word = GUINT64_TO_LE(characters >> 8 * (8 - count));

	memcpy(to, &word, sizeof(word));
}

static inline uint64_t eight_decimals(uint32_t value)
{
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
	uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
	uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f);

	return (tens | (twos - tens * 10) << 8) + EACH_BYTE('0');
}

static inline uint64_t eight_hex_digits(uint32_t value)
{
	uint64_t spread = (uint64_t)(value >> 16) << 32 | (value & 0xffff);

	spread = (spread << 8 | spread) & UINT64_C(0x00ff00ff00ff00ff);
	spread = __builtin_bswap64((spread << 4 | spread) & EACH_BYTE(0xf));
	return spread + EACH_BYTE('0') + ((spread + EACH_BYTE(6)) >> 4 & EACH_BYTE(1)) * ('a' - '0' - 10);
}

/* @length is from 1 to 20, and holds all of @value. Both return the end. */
static inline char *write_decimal(char *to, uint64_t value, int length)
{
	if (length > 16)
		store_last(to, eight_decimals(value / powers_of_ten[16]), length - 16);
	if (length > 8)
		store_last(to + MAX(length - 16, 0), eight_decimals(value / powers_of_ten[8] % powers_of_ten[8]),
			   MIN(length - 8, 8));
	store_last(to + MAX(length - 8, 0), eight_decimals(value % powers_of_ten[8]), MIN(length, 8));
	return to + length;
}

static inline char *write_hex(char *to, uint64_t value, int length)
{
	uint64_t leading = value << 4 * (16 - length);

	store_last(to, eight_hex_digits(leading >> 32), 8);
	store_last(to + 8, eight_hex_digits(leading), 8);
	return to + length;
}

/* Where @length bytes go, behind any @fill that brings them to @width. */
static inline char *start_field(GString *text, int length, int width, char fill)
{
	int padding = MAX(width - length, 0);
	char *to = text_room(text, padding + length + SLACK);

	if (G_LIKELY(padding <= SLACK))
		memset(to, fill, SLACK);
	else
		memset(to, fill, padding);
	return to + padding;
}

static inline void end_field(GString *text, char *end, int length, int width)
{
	text_end_at(text, end);
	text_repeat(text, ' ', -width - length);
}

void text_unsigned(GString *text, uint64_t value, int width)
{
	int length = decimal_length(value);

	end_field(text, write_decimal(start_field(text, length, width, ' '), value, length), length, width);
}

void text_signed(GString *text, int64_t value, int width)
{
	bool is_negative = value < 0;
	uint64_t magnitude = is_negative ? -(uint64_t)value : (uint64_t)value;
	int digits = decimal_length(magnitude), length = digits + is_negative;
	char *to = start_field(text, length, width, ' ');

	*to = '-';
	end_field(text, write_decimal(to + is_negative, magnitude, digits), length, width);
}

void text_hex(GString *text, uint64_t value, int width)
{
	int length = hex_length(value);

	end_field(text, write_hex(start_field(text, length, width, ' '), value, length), length, width);
}

void hex_column(char to[static HEX_COLUMN_WIDTH], uint64_t value)
{
	char padded[HEX_COLUMN_WIDTH + SLACK];

	memset(padded, ' ', HEX_COLUMN_WIDTH);
	write_hex(padded + HEX_COLUMN_WIDTH - hex_length(value), value, hex_length(value));
	memcpy(to, padded, HEX_COLUMN_WIDTH);
}

void text_unsigned_zeros(GString *text, uint64_t value, int digits)
{
	int length = decimal_length(value);

	text_end_at(text, write_decimal(start_field(text, length, digits, '0'), value, length));
}

void text_hex_zeros(GString *text, uint64_t value, int digits)
{
	int length = hex_length(value);

	text_end_at(text, write_hex(start_field(text, length, digits, '0'), value, length));
}

void text_six_digits(GString *text, uint32_t value)
{
	char *to = text_room(text, SLACK);

	store_last(to, eight_decimals(value % 1000000), 6);
	text_end_at(text, to + 6);
}

void text_fixed(GString *text, uint64_t value, int decimals, int width)
{
	uint64_t whole = value / powers_of_ten[decimals];
	int digits = decimal_length(whole), length = digits + 1 + decimals;
	char *point = write_decimal(start_field(text, length, width, ' '), whole, digits);

	*point = '.';
	end_field(text, write_decimal(point + 1, value % powers_of_ten[decimals], decimals), length, width);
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
