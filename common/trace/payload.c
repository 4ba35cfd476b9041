#include "common/trace/payload.h"

#include "common/cli/escape.h"
#include "common/cli/text.h"
#include "common/trace/field.h"

#include <bpf/btf.h>

#define HEX_COLUMNS 8
#define NESTING_MAX 16
#define STEPS_MAX 16384 /* BTF can describe a type with any number of members in a few bytes */

enum leaf_kind {
	LEAF_UNSIGNED,
	LEAF_SIGNED,
	LEAF_POINTER,
	LEAF_BOOL,
	LEAF_FLOAT,
	LEAF_ENUM,
	LEAF_STRING
};

/* One value of the flattened struct. */
struct leaf {
	char *label; /* the text before it */
	enum leaf_kind kind;
	uint64_t first_bit, bits;
	const struct btf_type *enumeration;
	bool ends_array;
};

struct payload_type {
	struct btf *btf;
	bool swapped;
	GArray *leaves;
	GString *label; /* what has gathered for the next leaf */
	unsigned steps;
};

void hex_row_print(GString *out, struct span bytes, size_t columns)
{
	char *hex = memset(text_extend(out, 4 * columns + 2), ' ', 4 * columns + 2),
	     *characters = hex + 3 * columns + 2;

	for (size_t i = 0; i < bytes.size; i++) {
		uint8_t byte = bytes.bytes[i];

		hex[3 * i + 1] = "0123456789abcdef"[byte >> 4];
		hex[3 * i + 2] = "0123456789abcdef"[byte & 0xf];
		characters[i] = (char)(g_ascii_isprint(byte) ? byte : '.');
	}
}

static bool is_padded_string(struct span raw)
{
	size_t length = span_until_nul(raw).size;

	for (size_t i = 0; i < raw.size; i++)
		if (i < length ? !g_ascii_isprint(raw.bytes[i]) : raw.bytes[i] != 0)
			return false;
	return length < raw.size;
}

void payload_print_hex(GString *out, struct span raw)
{
	text_char(out, '\n');
	for (size_t at = 0; at < raw.size; at += HEX_COLUMNS) {
		text_padded(out, at ? " " : "BPF output: ", 18);
		text_hex_zeros(out, at, 4);
		text_char(out, ':');
		hex_row_print(out, payload_part(raw, at, HEX_COLUMNS), HEX_COLUMNS);
		text_char(out, '\n');
	}
	if (!is_padded_string(raw))
		return;
	text_string(out, "      BPF string: \"");
	text_string(out, (const char *)raw.bytes);
	text_string(out, "\"\n");
}

/* Past typedefs and qualifiers; NULL for void or a loop. */
static const struct btf_type *resolve(const struct payload_type *type, uint32_t id)
{
	int resolved = btf__resolve_type(type->btf, id);

	return resolved > 0 ? btf__type_by_id(type->btf, resolved) : NULL;
}

static void add_leaf(struct payload_type *type, enum leaf_kind kind, uint64_t first_bit, uint64_t bits,
		     const struct btf_type *enumeration)
{
	struct leaf leaf = { escape_name(type->label->str), kind, first_bit, bits, enumeration };

	g_array_append_val(type->leaves, leaf);
	g_string_truncate(type->label, 0);
}

static enum leaf_kind scalar_kind(const struct btf_type *scalar)
{
	if (btf_is_ptr(scalar))
		return LEAF_POINTER;
	if (btf_is_any_enum(scalar))
		return LEAF_ENUM;
	if (!btf_is_int(scalar))
		return LEAF_FLOAT;
	if (btf_int_encoding(scalar) & BTF_INT_BOOL)
		return LEAF_BOOL;
	return btf_int_encoding(scalar) & BTF_INT_SIGNED ? LEAF_SIGNED : LEAF_UNSIGNED;
}

struct place {
	uint32_t type_id;
	uint64_t first_bit;
	unsigned bitfield_size; /* 0 for none */
	unsigned depth;
};

static void add_value(struct payload_type *type, const char *name, struct place place);

static void add_members(struct payload_type *type, const char *name, const struct btf_type *composite,
			struct place place)
{
	for (unsigned i = 0; i < btf_vlen(composite); i++) {
		const struct btf_member *member = btf_members(composite) + i;
		const char *own = btf__name_by_offset(type->btf, member->name_off) ?: "";
		g_autofree char *path = g_strdup_printf("%s%s%.128s", name, *name && *own ? "." : "", own);

		add_value(type, path,
			  (struct place){ member->type, place.first_bit + btf_member_bit_offset(composite, i),
					  btf_member_bitfield_size(composite, i), place.depth + 1 });
	}
}

static bool is_character(const struct payload_type *type, const struct btf_type *element)
{
	return btf_is_int(element) && g_strcmp0(btf__name_by_offset(type->btf, element->name_off), "char") == 0;
}

static void add_scalar(struct payload_type *type, const struct btf_type *scalar, struct place place)
{
	uint64_t bits = place.bitfield_size ?: 8 * (uint64_t)(btf_is_ptr(scalar) ? sizeof(uint64_t) : scalar->size);

	add_leaf(type, scalar_kind(scalar), place.first_bit, CLAMP(bits, 1, 64), scalar);
}

static bool is_scalar(const struct btf_type *described)
{
	return btf_is_int(described) || btf_is_ptr(described) || btf_is_any_enum(described) || btf_is_float(described);
}

static void start_field(struct payload_type *type, const char *name)
{
	g_string_append_printf(type->label, "%s%s%s", type->leaves->len ? " " : "", name, *name ? "=" : "");
}

static void add_array(struct payload_type *type, const char *name, const struct btf_array *array, struct place place)
{
	const struct btf_type *element = resolve(type, array->type);
	int64_t element_size = btf__resolve_size(type->btf, array->type);

	if (!element || element_size <= 0)
		return;
	if (is_character(type, element)) {
		start_field(type, name);
		add_leaf(type, LEAF_STRING, place.first_bit, 8 * (uint64_t)(array->nelems ?: RECORD_MAX_SIZE), NULL);
		return;
	}
	for (uint32_t i = 0; i < array->nelems && type->steps++ < STEPS_MAX; i++) {
		struct place at = { array->type, place.first_bit + 8 * (uint64_t)element_size * i, 0, place.depth + 1 };

		if (!is_scalar(element)) {
			g_autofree char *path = g_strdup_printf("%s[%u]", name, i);

			add_value(type, path, at);
			continue;
		}
		if (!i)
			start_field(type, name);
		text_char(type->label, i ? ',' : '{');
		add_scalar(type, element, at);
		g_array_index(type->leaves, struct leaf, type->leaves->len - 1).ends_array = i + 1 == array->nelems;
	}
}

static void add_value(struct payload_type *type, const char *name, struct place place)
{
	const struct btf_type *described = resolve(type, place.type_id);

	if (!described || place.depth > NESTING_MAX || type->steps++ >= STEPS_MAX)
		return;
	if (btf_is_composite(described)) {
		add_members(type, name, described, place);
	} else if (btf_is_array(described)) {
		add_array(type, name, btf_array(described), place);
	} else if (is_scalar(described)) {
		start_field(type, name);
		add_scalar(type, described, place);
	}
}

static void leaf_clear(void *leaf)
{
	g_free(((struct leaf *)leaf)->label);
}

static struct payload_type *flatten(struct btf *btf, uint32_t type_id, bool swapped)
{
	struct payload_type *type = g_new(struct payload_type, 1);

	*type = (struct payload_type){ btf, swapped, g_array_new(FALSE, FALSE, sizeof(struct leaf)),
				       g_string_new(NULL) };
	g_array_set_clear_func(type->leaves, leaf_clear);
	add_value(type, "", (struct place){ .type_id = type_id });
	if (!type->leaves->len)
		g_clear_pointer(&type, payload_type_destroy);
	return type;
}

struct payload_type *payload_type_create(const struct header *header, const struct event *event)
{
	struct cursor feature = header_feature(header, FEATURE_PAYLOAD_TYPES);

	for (size_t left = cursor_bound(&feature, cursor_u32(&feature), sizeof(uint32_t[3])); left; left--) {
		uint32_t event_index = cursor_u32(&feature), type_id = cursor_u32(&feature);
		struct span bytes = cursor_span(&feature, cursor_u32(&feature));
		struct btf *btf = event_index == event->index && bytes.size ? btf__new(bytes.bytes, bytes.size) : NULL;

		if (btf)
			return flatten(btf, type_id, header->swapped);
	}
	return NULL;
}

void payload_type_destroy(struct payload_type *type)
{
	if (!type)
		return;
	g_array_unref(type->leaves);
	g_string_free(type->label, TRUE);
	btf__free(type->btf);
	g_free(type);
}

/* Bit fields are numbered from the low end of a little-endian machine, and from the high end of a big-endian one. */
static uint64_t read_bits(const struct payload_type *type, const struct leaf *leaf, struct span raw)
{
	bool big_endian = type->swapped != (G_BYTE_ORDER == G_BIG_ENDIAN);
	uint64_t value = 0;

	if (leaf->first_bit % 8 == 0 && leaf->bits >= 8 && !(leaf->bits & (leaf->bits - 1)))
		return payload_number(raw, leaf->first_bit / 8, leaf->bits / 8, type->swapped);
	for (uint64_t i = 0; i < leaf->bits; i++) {
		uint64_t at = leaf->first_bit + i, bit = raw.bytes[at / 8] >> (big_endian ? 7 - at % 8 : at % 8) & 1;

		value |= bit << (big_endian ? leaf->bits - 1 - i : i);
	}
	return value;
}

static const char *enumerator_name(const struct payload_type *type, const struct leaf *leaf, uint64_t value)
{
	const struct btf_type *enumeration = leaf->enumeration;
	bool is_narrow = btf_is_enum(enumeration);

	for (unsigned i = 0; i < btf_vlen(enumeration); i++) {
		uint64_t candidate = is_narrow ? (uint64_t)btf_enum(enumeration)[i].val
					       : btf_enum64_value(btf_enum64(enumeration) + i);

		if ((candidate ^ value) << (64 - leaf->bits) == 0)
			return btf__name_by_offset(type->btf, is_narrow ? btf_enum(enumeration)[i].name_off
									: btf_enum64(enumeration)[i].name_off);
	}
	return NULL;
}

static void print_float(GString *out, uint64_t bits, bool is_single)
{
	union {
		uint64_t bits;
		double value;
	} wide = { bits };
	union {
		uint32_t bits;
		float value;
	} single = { bits };

	g_string_append_printf(out, "%g", is_single ? single.value : wide.value);
}

static void print_scalar(const struct payload_type *type, const struct leaf *leaf, uint64_t value, GString *out)
{
	const char *name = leaf->kind == LEAF_ENUM ? enumerator_name(type, leaf, value) : NULL;

	if (name) {
		escape_append(out, name, strlen(name));
	} else if (leaf->kind == LEAF_SIGNED) {
		text_signed(out, (int64_t)(value << (64 - leaf->bits)) >> (64 - leaf->bits), 0);
	} else if (leaf->kind == LEAF_POINTER) {
		text_string(out, "0x");
		text_hex(out, value, 0);
	} else if (leaf->kind == LEAF_BOOL) {
		text_string(out, value ? "true" : "false");
	} else if (leaf->kind == LEAF_FLOAT) {
		print_float(out, value, leaf->bits == 32);
	} else {
		text_unsigned(out, value, 0);
	}
}

void payload_type_print(const struct payload_type *type, struct span raw, GString *out)
{
	for (unsigned i = 0; i < type->leaves->len; i++) {
		const struct leaf *leaf = &g_array_index(type->leaves, struct leaf, i);
		bool is_string = leaf->kind == LEAF_STRING;

		if (leaf->first_bit + (is_string ? 8 : leaf->bits) > 8 * raw.size)
			continue;
		text_string(out, leaf->label);
		if (is_string) {
			struct span string = span_until_nul(payload_part(raw, leaf->first_bit / 8, leaf->bits / 8));

			text_char(out, '"');
			escape_append(out, (const char *)string.bytes, string.size);
			text_char(out, '"');
		} else {
			print_scalar(type, leaf, read_bits(type, leaf, raw), out);
		}
		if (leaf->ends_array)
			text_char(out, '}');
	}
}
