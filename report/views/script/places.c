#include "report/views/script/places.h"

#include "common/cli/escape.h"
#include "common/objects/path_text.h"

#define ADDRESS_WIDTH 16
#define CHUNK_SIZE (256 << 10)

struct places *places_create(struct symbolizer *symbolizer, const struct place_style *style)
{
	struct places *places = g_new(struct places, 1);

	*places = (struct places){ *style, symbolizer };
	places->texts = g_string_chunk_new(CHUNK_SIZE);
	places->scratch = g_string_new(NULL);
	return places;
}

void places_destroy(struct places *places)
{
	if (!places)
		return;
	g_free(places->known);
	g_string_chunk_free(places->texts);
	g_string_free(places->scratch, TRUE);
	g_free(places);
}

static void print_offset(GString *out, uint64_t offset)
{
	text_string(out, "+0x");
	text_hex(out, offset, 0);
}

static void print_object(GString *out, struct location shown, bool with_offset)
{
	enum object_kind kind = shown.object->kind;

	text_string(out, " (");
	object_path_describe(out, shown.object);
	if (with_offset && kind != OBJECT_UNKNOWN && kind != OBJECT_KERNEL && kind != OBJECT_MODULE)
		print_offset(out, shown.offset);
	text_char(out, ')');
}

static void print_source_line(const struct places *places, struct location shown, const struct frame *frame)
{
	GString *out = places->scratch;

	if (shown.object->kind == OBJECT_UNKNOWN)
		return;
	text_string(out, "\n  ");
	if (!frame->file) {
		text_string(out, shown.object->name);
		text_char(out, '[');
		text_hex(out, shown.offset, 0);
		text_char(out, ']');
		return;
	}

	const char *slash = places->style.full_source_paths ? NULL : strrchr(frame->file, '/');
	const char *file = slash ? slash + 1 : frame->file;

	escape_append(out, file, strlen(file));
	text_char(out, ':');
	text_unsigned(out, frame->line, 0);
}

/* An inlined function has no start of its own, so its offset is that within the real one. */
static void print_frame(const struct places *places, struct location shown, const struct frame *frame,
			const struct function *real)
{
	field_set fields = places->style.fields;
	GString *out = places->scratch;
	bool is_inlined = frame->function != real;

	if (fields & FIELD_IP) {
		text_char(out, places->style.is_frame ? '\t' : ' ');
		text_repeat(out, ' ', ADDRESS_WIDTH);
	}
	if (fields & FIELD_SYM) {
		text_string(out, places->style.is_bare ? "" : " ");
		text_string(out, real ? symbolizer_name(places->symbolizer, frame->function) : "[unknown]");
		if (real && fields & FIELD_SYMOFF)
			print_offset(out, shown.offset - real->start);
	}
	if (fields & FIELD_DSO && !is_inlined)
		print_object(out, shown, fields & FIELD_DSOFF);
	if (fields & FIELD_SRCLINE)
		print_source_line(places, shown, frame);
	if (is_inlined)
		text_string(out, " (inlined)");
	if (places->style.is_frame)
		text_char(out, '\n');
}

static bool is_last_symbol(const struct places *places, const struct function *function)
{
	GPtrArray *names = places->style.last_symbols;

	return names && function &&
	       g_ptr_array_find_with_equal_func(names, symbolizer_name(places->symbolizer, function), g_str_equal,
						NULL);
}

static struct place describe(struct places *places, struct location location, bool is_return)
{
	const struct place_style *style = &places->style;
	enum symbol_detail detail = style->fields & FIELD_SRCLINE ? DETAIL_LINES
				    : style->inlines		  ? DETAIL_INLINES
								  : DETAIL_FUNCTION;
	bool needs_names = style->fields & (FIELD_SYM | FIELD_SRCLINE) || style->inlines || style->last_symbols;
	struct frame frames[FRAMES_MAX];
	size_t count = needs_names ? symbolizer_lookup(places->symbolizer, location, detail, frames) : 0;
	struct location shown = { location.object, location.offset + is_return };
	struct place place = { 0 };

	if (!count)
		frames[count++] = (struct frame){ 0 };

	const struct function *real = frames[count - 1].function;

	if (!style->inlines) {
		frames[0].function = real;
		count = 1;
	}
	g_string_truncate(places->scratch, 0);
	for (size_t i = 0; i < count && !place.ends_chain; i++) {
		print_frame(places, shown, &frames[i], real);
		place.ends_chain = is_last_symbol(places, frames[i].function);
	}
	place.size = places->scratch->len;
	place.text = g_string_chunk_insert_len(places->texts, places->scratch->str, place.size);
	return place;
}

/* Each process may have a location at another address. Names are escaped, so a tab starts a frame. */
static void write_address(struct places *places, struct place *place)
{
	char *end = place->text + place->size;

	places->scratch->len = 0;
	text_hex(places->scratch, place->shown_addr, ADDRESS_WIDTH);
	for (char *line = place->text; line; line = memchr(line + 1, '\t', end - line - 1))
		memcpy(line + 1, places->scratch->str, ADDRESS_WIDTH);
}

const struct place *places_make(struct places *places, const struct located *located, location_id location,
				bool is_return, uint64_t shown_addr)
{
	size_t index = 2 * (size_t)location + is_return;

	if (index >= places->known_count) {
		size_t count = index + index / 2 + 1024;

		places->known = g_renew(struct place, places->known, count);
		memset(places->known + places->known_count, 0, (count - places->known_count) * sizeof(struct place));
		places->known_count = count;
	}

	struct place *place = &places->known[index];

	if (!place->text)
		*place = describe(places, located_location(located), is_return);
	place->shown_addr = shown_addr;
	if (places->style.fields & FIELD_IP)
		write_address(places, place);
	return place;
}

void places_print_cut(const struct places *places, GString *out)
{
	if (!(places->style.fields & FIELD_SYM))
		return;
	text_string(out, "\tffffffffffffffff [cut]");
	text_string(out, places->style.fields & FIELD_DSO ? " ([unknown])\n" : "\n");
}
