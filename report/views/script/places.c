#include "report/views/script/places.h"

#include "common/cli/escape.h"
#include "common/objects/path_text.h"
#include "format/put.h"

struct places *places_create(struct symbolizer *symbolizer, const struct place_style *style)
{
	struct places *places = g_new(struct places, 1);

	*places = (struct places){ *style, symbolizer };
	places->texts = g_string_sized_new(GROWING_ROOM);
	return places;
}

void places_destroy(struct places *places)
{
	if (!places)
		return;
	id_map_deinit_full(&places->paths, g_free);
	pair_table_deinit(&places->known);
	g_string_free(places->texts, TRUE);
	g_free(places);
}

static void print_offset(GString *out, uint64_t offset)
{
	text_string(out, "+0x");
	text_hex(out, offset, 0);
}

static void print_path(struct places *places, const struct object *object)
{
	const char *path = id_map_get(&places->paths, object->id);
	size_t start = places->texts->len;

	if (path) {
		text_string(places->texts, path);
		return;
	}
	object_path_describe(places->texts, object);
	id_map_set(&places->paths, object->id, g_strdup(places->texts->str + start));
}

static void print_object(struct places *places, struct location shown, bool with_offset)
{
	enum object_kind kind = shown.object->kind;
	GString *out = places->texts;

	text_string(out, " (");
	print_path(places, shown.object);
	if (with_offset && kind != OBJECT_UNKNOWN && kind != OBJECT_KERNEL && kind != OBJECT_MODULE)
		print_offset(out, shown.offset);
	text_char(out, ')');
}

static void print_source_line(const struct places *places, struct location shown, const struct frame *frame)
{
	GString *out = places->texts;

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
static void print_frame(struct places *places, struct location shown, const struct frame *frame,
			const struct function *real)
{
	field_set fields = places->style.fields;
	GString *out = places->texts;
	bool is_inlined = frame->function != real;

	if (fields & FIELD_IP) {
		text_char(out, places->style.is_frame ? '\t' : ' ');
		text_hex(out, 0, HEX_COLUMN_WIDTH);
	}
	if (fields & FIELD_SYM) {
		text_string(out, places->style.is_bare ? "" : " ");
		text_string(out, real ? symbolizer_name(places->symbolizer, frame->function) : "[unknown]");
		if (real && fields & FIELD_SYMOFF)
			print_offset(out, shown.offset - real->start);
	}
	if (fields & FIELD_DSO && !is_inlined)
		print_object(places, shown, fields & FIELD_DSOFF);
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

/* Appends the text, and sets the flags of @place. */
static void describe(struct places *places, struct location location, bool is_return, struct place *place)
{
	const struct place_style *style = &places->style;
	enum symbol_detail detail = style->fields & FIELD_SRCLINE ? DETAIL_LINES
				    : style->inlines		  ? DETAIL_INLINES
								  : DETAIL_FUNCTION;
	bool needs_names = style->fields & (FIELD_SYM | FIELD_SRCLINE) || style->inlines || style->last_symbols;
	struct frame frames[FRAMES_MAX];
	size_t count = needs_names ? symbolizer_lookup(places->symbolizer, location, detail, frames) : 0;
	struct location shown = { location.object, location.offset + is_return };

	if (!count)
		frames[count++] = (struct frame){ 0 };

	const struct function *real = frames[count - 1].function;

	if (!style->inlines) {
		frames[0].function = real;
		count = 1;
	}
	place->has_inlines = count > 1;
	for (size_t i = 0; i < count && !place->ends_chain; i++) {
		print_frame(places, shown, &frames[i], real);
		place->ends_chain = is_last_symbol(places, frames[i].function);
	}
}

place_id places_add(struct places *places, const struct place_key *key)
{
	size_t start = round_up(places->texts->len, _Alignof(struct place)),
	       text_start = start + offsetof(struct place, text);
	place_id id = start / _Alignof(struct place);

	if (start / _Alignof(struct place) >= NO_PLACE)
		g_error("the names of the distinct places take more than 32 GB");
	text_extend(places->texts, text_start - places->texts->len);

	struct place place = { 0 };

	describe(places, (struct location){ key->object, key->offset }, key->is_return, &place);
	place.size = places->texts->len - text_start;
	memcpy(places_at(places, id), &place, offsetof(struct place, text));
	pair_table_put(&places->known, key->offset, place_key_owner(key), id);
	return id;
}

/* Each process may have a location at another address. Names are escaped, so a tab starts a frame. */
void place_move(struct place *place, uint64_t shown_addr)
{
	char *end = place->text + place->size;

	place->shown_addr = shown_addr;
	hex_column(place->text + 1, shown_addr);
	for (char *line = place->text; place->has_inlines && (line = memchr(line + 1, '\t', end - line - 1));)
		memcpy(line + 1, place->text + 1, HEX_COLUMN_WIDTH);
}

void places_print_cut(const struct places *places, GString *out)
{
	if (!(places->style.fields & FIELD_SYM))
		return;
	text_string(out, "\tffffffffffffffff [cut]");
	text_string(out, places->style.fields & FIELD_DSO ? " ([unknown])\n" : "\n");
}
