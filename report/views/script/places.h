/* The text of a location in `rep script`, made once and then copied. */
#pragma once

#include "common/cli/text.h"
#include "report/model/inputs.h"
#include "report/model/locations.h"
#include "report/views/script/fields.h"

struct place_style {
	field_set fields; /* of ip, sym, symoff, dso, dsoff and srcline */
	bool is_frame;	  /* a line of a call chain */
	bool inlines;	  /* in a frame */
	bool is_bare;	  /* no space leads it */
	bool full_source_paths;
	GPtrArray *last_symbols; /* char *; a call chain ends at one of them. May be NULL. */
};

typedef uint32_t place_id;
#define NO_PLACE UINT32_MAX

struct place {
	uint64_t shown_addr; /* the one in the text */
	uint32_t size;
	bool ends_chain;
	bool has_inlines; /* and so more addresses than the first */
	char text[];
};

struct places {
	struct place_style style;
	struct symbolizer *symbolizer;
	struct pair_table known; /* gives where in `texts` a place is, in units of its alignment */
	GString *texts;
	struct id_map paths; /* by object id, escaped */
};

/** A location as itself, or as the return address that follows it. */
struct place_key {
	const struct object *object;
	uint64_t offset;
	bool is_return;
};

struct places *places_create(struct symbolizer *symbolizer, const struct place_style *style);
void places_destroy(struct places *places);

static inline uint32_t place_key_owner(const struct place_key *key)
{
	return 2 * key->object->id + key->is_return;
}

static inline void places_prefetch(const struct places *places, const struct place_key *key)
{
	pair_table_prefetch(&places->known, key->offset, place_key_owner(key));
}

/* The slow halves of the functions below. */
place_id places_add(struct places *places, const struct place_key *key);
void place_move(struct place *place, uint64_t shown_addr);

static inline place_id places_find(struct places *places, const struct place_key *key)
{
	place_id id = pair_table_find(&places->known, key->offset, place_key_owner(key));

	return G_LIKELY(id != NO_PLACE) ? id : places_add(places, key);
}

/** Valid until the next places_find(). */
static inline struct place *places_at(const struct places *places, place_id id)
{
	return (struct place *)(places->texts->str + id * _Alignof(struct place));
}

/** Append a place, and return whether it ends a call chain. */
static inline bool places_print(struct places *places, place_id id, uint64_t shown_addr, GString *out)
{
	struct place *place = places_at(places, id);

	if (place->shown_addr != shown_addr && places->style.fields & FIELD_IP)
		place_move(place, shown_addr);
	text_bytes(out, place->text, place->size);
	return place->ends_chain;
}

/** Append the line of the frame that a cut stack ends with. */
void places_print_cut(const struct places *places, GString *out);
