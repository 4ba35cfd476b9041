#include "common/trace/print_format.h"

#include "common/cli/escape.h"
#include "common/cli/text.h"

#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#define PIECES_MAX 500
#define WIDTH_MAX_DIGITS 3
#define ARGUMENT_MAX_NESTING 64
#define ARGUMENT_MAX_OPERATORS 5000 /* the library's parser recurses for each */
#define MEMO_SLOTS 4096

enum piece_kind {
	PIECE_END, /* only a label */
	PIECE_SIGNED,
	PIECE_UNSIGNED,
	PIECE_HEX,
	PIECE_POINTER,
	PIECE_CHARACTER,
	PIECE_STRING,
	PIECE_LIBRARY
};

struct memo {
	uint32_t key_size, text_size;
	char bytes[]; /* the key, then the text */
};

struct piece {
	GString *label; /* the literal text before it */
	enum piece_kind kind;

	const struct tep_format_field *field;
	size_t offset, size;  /* of a number in the payload */
	unsigned unused_bits; /* those of 64 that the conversion's type lacks */
	int width;
	bool zeros, is_signed;

	const struct tep_event *event;
	GPtrArray *inputs;   /* struct tep_format_field */
	struct memo **memos; /* by hash; a newer text replaces an older one */
};

struct print_format {
	struct traceevent *library;
	bool swapped;
	GArray *pieces;
	GString *key;
};

struct conversion {
	const char *start, *end;
	const char *length; /* where its flags and width end */
	const char *letter;
	unsigned stars;
};

/* The closing quote of the literal that starts at @text, or its NUL. */
static const char *literal_end(const char *text)
{
	char quote = *text++;

	while (*text && *text != quote)
		text += text[0] == '\\' && text[1] ? 2 : 1;
	return text;
}

/* The argument after the comma at *@text, which moves past it. NULL if there is none, or it is malformed. */
static char *next_argument(const char **text)
{
	const char *start = *text + strspn(*text, " "), *at;
	int depth = 0, operators = 0;

	if (*start++ != ',')
		return NULL;
	for (at = start; *at && (*at != ',' || depth); at++) {
		if (*at == '"' || *at == '\'')
			at = literal_end(at);
		if (!*at)
			return NULL;
		depth += !!strchr("([{", *at) - !!strchr(")]}", *at);
		operators += g_ascii_ispunct(*at) && !strchr("_\"(){},", *at);
		if (depth < 0 || depth > ARGUMENT_MAX_NESTING || operators > ARGUMENT_MAX_OPERATORS)
			return NULL;
	}
	*text = at;
	return depth ? NULL : g_strstrip(g_strndup(start, at - start));
}

/* Append the text up to the next conversion to @label, and return where that starts. */
static const char *read_label(const char *at, const char *end, GString *label)
{
	g_autoptr(GString) plain = g_string_new(NULL);

	for (; at < end && (at[0] != '%' || at[1] == '%'); at++) {
		bool is_escape = *at == '\\';

		at += is_escape || *at == '%';
		text_char(plain, is_escape && strchr("ntr", *at) ? ' ' : *at);
	}
	/* A newline that ends a format is for ftrace's own output. */
	if (at == end && plain->len && at[-1] == 'n' && plain->str[plain->len - 1] == ' ')
		g_string_truncate(plain, plain->len - 1);
	escape_append(label, plain->str, plain->len);
	return at;
}

static bool read_conversion(const char *at, struct conversion *conversion)
{
	unsigned digits = 0;

	*conversion = (struct conversion){ .start = at };
	for (at++; *at && strchr("#-.*0123456789", *at); at++) {
		conversion->stars += *at == '*';
		digits = g_ascii_isdigit(*at) ? digits + 1 : 0;
		if (digits > WIDTH_MAX_DIGITS)
			return false;
	}
	conversion->length = at;
	conversion->letter = at + strspn(at, "hlLzZ");
	conversion->end = conversion->letter + 1;
	while (*conversion->letter == 'p' && g_ascii_isalnum(*conversion->end))
		conversion->end++;
	return *conversion->letter && strchr("diuxXocsp", *conversion->letter) && conversion->stars <= 1 &&
	       conversion->letter - conversion->length <= 2 && conversion->end - conversion->start < 24;
}

/* The field in "@before NAME @after", or NULL. */
static const struct tep_format_field *field_between(struct print_format *format, const char *argument,
						    const char *before, const char *after)
{
	size_t length = strlen(argument), around = strlen(before) + strlen(after);

	if (length <= around || !g_str_has_prefix(argument, before) || !g_str_has_suffix(argument, after))
		return NULL;

	g_autofree char *name = g_strndup(argument + strlen(before), length - around);

	return tep_find_field(traceevent_event(format->library), name);
}

static bool find_number(struct print_format *format, const char *argument, struct piece *piece)
{
	const struct tep_format_field *field = field_between(format, argument, "REC->", "");
	const char *bracket = strchr(argument, '[');
	bool long_is_whole = tep_get_long_size(traceevent_event(format->library)->tep) == 8;

	if (!field && long_is_whole)
		field = field_between(format, argument, "((unsigned long)(REC->", "))");
	if (field) {
		piece->offset = field->offset;
		piece->size = field->size;
		piece->is_signed = field->flags & TEP_FIELD_IS_SIGNED;
		return !(field->flags & TEP_FIELD_IS_ARRAY);
	}
	if (!bracket || !g_ascii_isdigit(bracket[1]) || !g_str_equal(bracket + 2, "]"))
		return false;
	field = field_between(format, argument, "REC->", bracket);
	if (!field)
		return false;
	piece->size = field->elementsize;
	piece->offset = field->offset + piece->size * g_ascii_digit_value(bracket[1]);
	return !(field->flags & TEP_FIELD_IS_DYNAMIC);
}

static bool find_string(struct print_format *format, const char *argument, struct piece *piece)
{
	const struct tep_format_field *fixed = field_between(format, argument, "REC->", "");

	piece->field = fixed ?: field_between(format, argument, "__get_str(", ")");
	return piece->field && piece->field->flags & TEP_FIELD_IS_ARRAY &&
	       !(piece->field->flags & TEP_FIELD_IS_DYNAMIC) == !!fixed;
}

static unsigned unused_bits(const struct conversion *conversion)
{
	if (conversion->length == conversion->letter)
		return *conversion->letter == 'p' ? 0 : 32;
	if (conversion->length[0] != 'h')
		return 0;
	return conversion->length[1] == 'h' ? 56 : 48;
}

static enum piece_kind direct_kind(struct print_format *format, const struct conversion *conversion,
				   const char *argument, struct piece *piece)
{
	const char *flags = conversion->start + 1;

	if (flags + strspn(flags, "0123456789") != conversion->length || conversion->end != conversion->letter + 1)
		return PIECE_LIBRARY;
	piece->zeros = *flags == '0';
	piece->width = (int)strtol(flags, NULL, 10);
	piece->unused_bits = unused_bits(conversion);
	if (*conversion->letter == 's')
		return !piece->width && find_string(format, argument, piece) ? PIECE_STRING : PIECE_LIBRARY;
	if (!find_number(format, argument, piece))
		return PIECE_LIBRARY;
	switch (*conversion->letter) {
	case 'd':
	case 'i':
		/* C widens a short with its sign before it prints it; libtraceevent forgets to. */
		if (piece->is_signed && piece->size && piece->size < sizeof(int))
			piece->unused_bits = MAX(piece->unused_bits, 64 - 8 * piece->size);
		return PIECE_SIGNED;
	case 'u':
		return PIECE_UNSIGNED;
	case 'x':
		return PIECE_HEX;
	case 'c':
		return PIECE_CHARACTER;
	case 'p':
		return piece->width ? PIECE_LIBRARY : PIECE_POINTER;
	default:
		return PIECE_LIBRARY;
	}
}

static bool compile_piece(struct print_format *format, const struct conversion *conversion, const char **arguments,
			  struct piece *piece)
{
	g_autofree char *width = conversion->stars ? next_argument(arguments) : NULL;
	g_autofree char *argument = next_argument(arguments);

	if (!argument || (conversion->stars && !width))
		return false;
	piece->kind = direct_kind(format, conversion, argument, piece);
	if (piece->kind != PIECE_LIBRARY)
		return true;

	g_autofree char *bounded_width = width ? g_strdup_printf("(%s) & 0xfff, ", width) : g_strdup("");
	/* The library has no "%c", and takes a character constant for a string. */
	g_autofree char *specifier = *conversion->letter == 'c'
					     ? g_strdup("%s")
					     : g_strndup(conversion->start, conversion->end - conversion->start);
	g_autofree char *text = g_strdup_printf("\"%s\", %s%s", specifier, bounded_width, argument);

	piece->inputs = g_ptr_array_new();
	piece->event = traceevent_parse(format->library, text, piece->inputs);
	return piece->event;
}

static bool compile(struct print_format *format, const char *text)
{
	if (*text != '"' || !*literal_end(text))
		return false;

	const char *at = text + 1, *end = literal_end(text), *arguments = end + 1;

	while (format->pieces->len < PIECES_MAX) {
		g_array_set_size(format->pieces, format->pieces->len + 1);

		struct piece *piece = &g_array_index(format->pieces, struct piece, format->pieces->len - 1);
		struct conversion conversion;

		piece->label = g_string_new(NULL);
		at = read_label(at, end, piece->label);
		if (at >= end)
			return true;
		if (!read_conversion(at, &conversion) || !compile_piece(format, &conversion, &arguments, piece))
			return false;
		at = conversion.end;
	}
	return false;
}

static void piece_clear(void *data)
{
	struct piece *piece = data;

	g_string_free(piece->label, TRUE);
	g_clear_pointer(&piece->inputs, g_ptr_array_unref);
	for (size_t i = 0; piece->memos && i < MEMO_SLOTS; i++)
		g_free(piece->memos[i]);
	g_free(piece->memos);
}

struct print_format *print_format_create(struct traceevent *library, bool swapped)
{
	struct print_format *format = g_new(struct print_format, 1);

	*format = (struct print_format){ library, swapped, g_array_new(FALSE, TRUE, sizeof(struct piece)),
					 g_string_new(NULL) };
	g_array_set_clear_func(format->pieces, piece_clear);
	if (compile(format, traceevent_print_format(library)))
		return format;
	print_format_destroy(format);
	return NULL;
}

void print_format_destroy(struct print_format *format)
{
	if (!format)
		return;
	g_array_unref(format->pieces);
	g_string_free(format->key, TRUE);
	g_free(format);
}

static void print_remembered(struct print_format *format, struct piece *piece, struct span raw, GString *out)
{
	GString *key = format->key;

	key->len = 0;
	for (unsigned i = 0; i < piece->inputs->len; i++) {
		struct span bytes = field_contents(piece->inputs->pdata[i], raw, format->swapped);
		uint16_t size = bytes.size;

		text_bytes(key, &size, sizeof(size));
		text_bytes(key, bytes.bytes, bytes.size);
	}
	if (!piece->memos)
		piece->memos = g_new0(struct memo *, MEMO_SLOTS);

	struct memo **slot = &piece->memos[XXH3_64bits(key->str, key->len) % MEMO_SLOTS], *memo = *slot;
	size_t start = out->len;

	if (memo && memo->key_size == key->len && memcmp(memo->bytes, key->str, key->len) == 0) {
		text_bytes(out, memo->bytes + memo->key_size, memo->text_size);
		return;
	}
	traceevent_print(format->library, piece->event, raw, out);
	memo = *slot = g_realloc(memo, sizeof(*memo) + key->len + out->len - start);
	memo->key_size = key->len;
	memo->text_size = out->len - start;
	memcpy(mempcpy(memo->bytes, key->str, key->len), out->str + start, memo->text_size);
}

static void print_number(const struct piece *piece, uint64_t value, GString *out)
{
	uint64_t high = value << piece->unused_bits;
	int64_t signed_value = (int64_t)high >> piece->unused_bits;

	value = high >> piece->unused_bits;
	if (piece->kind == PIECE_POINTER) {
		text_string(out, value ? "0x" : "(nil)");
		if (value)
			text_hex(out, value, 0);
	} else if (piece->kind == PIECE_CHARACTER) {
		escape_append(out, &(char){ (char)value }, 1);
	} else if (piece->kind == PIECE_HEX) {
		(piece->zeros ? text_hex_zeros : text_hex)(out, value, piece->width);
	} else if (piece->kind == PIECE_UNSIGNED || signed_value >= 0) {
		(piece->zeros ? text_unsigned_zeros : text_unsigned)(out, value, piece->width);
	} else if (piece->zeros) {
		text_char(out, '-');
		text_unsigned_zeros(out, -(uint64_t)signed_value, piece->width - 1);
	} else {
		text_signed(out, signed_value, piece->width);
	}
}

static void print_piece(struct print_format *format, struct piece *piece, struct span raw, GString *out)
{
	if (piece->kind == PIECE_LIBRARY) {
		print_remembered(format, piece, raw, out);
	} else if (piece->kind == PIECE_STRING) {
		struct span string = span_until_nul(field_contents(piece->field, raw, format->swapped));

		escape_append(out, (const char *)string.bytes, string.size);
	} else if (piece->kind != PIECE_END) {
		print_number(piece, payload_number(raw, piece->offset, piece->size, format->swapped), out);
	}
}

void print_format_print(struct print_format *format, struct span raw, GString *out)
{
	for (unsigned i = 0; i < format->pieces->len; i++) {
		struct piece *piece = &g_array_index(format->pieces, struct piece, i);

		text_bytes(out, piece->label->str, piece->label->len);
		print_piece(format, piece, raw, out);
	}
}

/* What follows "@name=" in the last word of @label, such as "0x"; NULL if that word is another. */
static const char *value_start(const char *label, const char *name)
{
	const char *space = strrchr(label, ' '), *word = space ? space + 1 : label;

	return g_str_has_prefix(word, name) && word[strlen(name)] == '=' ? word + strlen(name) + 1 : NULL;
}

bool print_format_print_value(struct print_format *format, const char *name, struct span raw, GString *out)
{
	bool found = false;

	for (unsigned i = 0; i < format->pieces->len; i++) {
		struct piece *piece = &g_array_index(format->pieces, struct piece, i);
		const char *label = found ? piece->label->str : value_start(piece->label->str, name);

		if (!label)
			continue;

		size_t length = strcspn(label, " ");

		found = true;
		text_bytes(out, label, length);
		if (label[length])
			break;
		print_piece(format, piece, raw, out);
	}
	return found;
}
