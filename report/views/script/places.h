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

struct place {
	char *text;	     /* NULL until it is first shown */
	uint64_t shown_addr; /* the one in the text */
	uint32_t size;
	bool ends_chain;
};

struct places {
	struct place_style style;
	struct symbolizer *symbolizer;
	struct place *known; /* two for each location: as itself, and as the return address that follows it */
	size_t known_count;
	GStringChunk *texts;
	GString *scratch;
};

struct places *places_create(struct symbolizer *symbolizer, const struct place_style *style);
void places_destroy(struct places *places);

/** NULL, or a place without text, if it has not been shown yet. */
static inline const struct place *places_peek(const struct places *places, location_id location, bool is_return)
{
	size_t index = 2 * (size_t)location + is_return;

	return index < places->known_count ? &places->known[index] : NULL;
}

/** The slow half of places_print(). */
const struct place *places_make(struct places *places, const struct located *located, location_id location,
				bool is_return, uint64_t shown_addr);

/**
 * Append the place of @locations[@location], and return whether it ends a call chain.
 * With @is_return, offsets count to the address after it.
 */
static inline bool places_print(struct places *places, const struct located *locations, location_id location,
				bool is_return, uint64_t shown_addr, GString *out)
{
	const struct place *place = places_peek(places, location, is_return);

	if (G_UNLIKELY(!place || !place->text || place->shown_addr != shown_addr))
		place = places_make(places, &locations[location], location, is_return, shown_addr);
	text_bytes(out, place->text, place->size);
	return place->ends_chain;
}

/** Append the line of the frame that a cut stack ends with. */
void places_print_cut(const struct places *places, GString *out);
