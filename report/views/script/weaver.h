/*
 * Joins the text of lines with the places and tracepoint payloads in them, on a second thread.
 *
 *	stream -> text with gaps | gaps filled with the names of their locations -> output
 *
 * So reading and unwinding go on while symbols load, and most of the bytes are copied by the other core.
 */
#pragma once

#include "common/trace/tracepoints.h"
#include "report/output/output.h"
#include "report/views/script/places.h"

enum gap_kind {
	GAP_PLACE,
	GAP_CUT,    /* the frame that a cut stack ends with, which has no location */
	GAP_PAYLOAD /* its raw bytes stand in the text meanwhile */
};

struct gap {
	union {
		struct places *places;
		struct tracepoint *tracepoint;
	};
	union {
		uint64_t shown_addr;
		size_t payload_size;
	};
	const struct object *object;
	uint64_t offset;
	uint32_t position; /* in the text */
	uint8_t kind;	   /* enum gap_kind */
	bool is_return;
	bool continues_chain; /* it is left out if the place before it ended the chain */
};

struct weft {
	GString *text;
	struct gap *gaps;
	size_t gap_count, gap_room;
};

struct weaver {
	struct weft *weft;   /* the one being filled */
	struct relay *relay; /* NULL until there is enough to share */
	bool has_stopped;    /* the output takes no more */

	/* The second thread's. */
	struct output *output;
	GArray *place_ids; /* beside the gaps of a weft */
};

/** Nothing else may use @output, or the places and tracepoints of gaps, until weaver_flush() has returned. */
struct weaver *weaver_create(struct output *output);
void weaver_destroy(struct weaver *weaver);
DEFINE_OWNED(weaver)

void weaver_flush(struct weaver *weaver);

/* The slow halves of the functions below. */
void weaver_send(struct weaver *weaver);
void weft_grow(struct weft *weft);

/** Leave a gap at the end of the text, for the caller to describe. Copying a finished one would stall the CPU. */
static inline struct gap *weft_add_gap(struct weft *weft, enum gap_kind kind)
{
	if (G_UNLIKELY(weft->gap_count == weft->gap_room))
		weft_grow(weft);

	struct gap *gap = &weft->gaps[weft->gap_count++];

	gap->position = weft->text->len;
	gap->kind = kind;
	gap->is_return = gap->continues_chain = false;
	return gap;
}

static inline struct gap *weft_add_place(struct weft *weft, struct places *places, const struct located *located,
					 uint64_t shown_addr)
{
	struct gap *gap = weft_add_gap(weft, GAP_PLACE);

	gap->places = places;
	gap->object = located_object_alone(located);
	gap->offset = located->offset;
	gap->shown_addr = shown_addr;
	return gap;
}

/** Call it between lines. It may replace `weft`. */
static inline void weaver_drain(struct weaver *weaver)
{
	if (G_UNLIKELY(weaver->weft->text->len + weaver->weft->gap_count * sizeof(struct gap) >= OUTPUT_BLOCK_SIZE))
		weaver_send(weaver);
}
