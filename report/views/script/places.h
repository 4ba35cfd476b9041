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
	bool full_source_paths;
	GPtrArray *last_symbols; /* char *; a call chain ends at one of them. May be NULL. */
};

struct place {
	char *text; /* NULL until it is first shown */
	uint64_t shown_addr;
	uint32_t size;
	bool ends_chain;
};

struct places {
	struct place_style style;
	struct symbolizer *symbolizer;
	const struct locations *locations;
	struct place *known; /* two for each location: as itself, and as the return address that follows it */
	size_t known_count;
	GStringChunk *texts;
	GString *scratch;
};

struct places *places_create(struct symbolizer *symbolizer, const struct locations *locations,
			     const struct place_style *style);
void places_destroy(struct places *places);

/** The slow half of places_get(). */
const struct place *places_make(struct places *places, location_id location, bool is_return, uint64_t shown_addr);

/** Valid until the next call. With @is_return, offsets count to the address after @location. */
static inline const struct place *places_get(struct places *places, location_id location, bool is_return,
					     uint64_t shown_addr)
{
	size_t index = 2 * (size_t)location + is_return;

	if (G_LIKELY(index < places->known_count)) {
		const struct place *place = &places->known[index];

		if (G_LIKELY(place->text && place->shown_addr == shown_addr))
			return place;
	}
	return places_make(places, location, is_return, shown_addr);
}

/** Append the line of the frame that a cut stack ends with. */
void places_print_cut(const struct places *places, GString *out);
