#include "report/views/script/weaver.h"

#include "format/prefetch.h"
#include "report/output/relay.h"

#define WEFTS_MAX 48
#define LOOKAHEAD 16
#define USUAL_PLACE_LINES 3 /* of the cache */

static void *weft_create(void)
{
	struct weft *weft = g_new0(struct weft, 1);

	weft->text = g_string_new(NULL);
	return weft;
}

static void weft_destroy(void *data)
{
	struct weft *weft = data;

	g_string_free(weft->text, TRUE);
	g_free(weft->gaps);
	g_free(weft);
}

void weft_grow(struct weft *weft)
{
	weft->gap_room = 2 * weft->gap_room + 256;
	weft->gaps = g_renew(struct gap, weft->gaps, weft->gap_room);
}

struct weaver *weaver_create(struct output *output)
{
	struct weaver *weaver = g_new(struct weaver, 1);

	*weaver = (struct weaver){ weft_create(), .output = output };
	weaver->place_ids = g_array_new(FALSE, FALSE, sizeof(place_id));
	return weaver;
}

void weaver_destroy(struct weaver *weaver)
{
	if (!weaver)
		return;
	relay_destroy(weaver->relay);
	weft_destroy(weaver->weft);
	g_array_unref(weaver->place_ids);
	g_free(weaver);
}

static inline struct place_key key_of(const struct gap *gap)
{
	return (struct place_key){ gap->object, gap->offset, gap->is_return };
}

/* A place is two cache misses away: its entry, and then its text. Each has a pass that looks ahead for it. */
static const place_id *find_places(struct weaver *weaver, const struct weft *weft)
{
	place_id *ids = (place_id *)g_array_set_size(weaver->place_ids, weft->gap_count)->data;
	bool chain_has_ended = false;

	for (size_t i = 0; i < weft->gap_count; i++) {
		const struct gap *gap = &weft->gaps[i], *ahead = &weft->gaps[MIN(i + LOOKAHEAD, weft->gap_count - 1)];
		struct place_key key = key_of(gap), key_ahead = key_of(ahead);

		if (ahead->kind == GAP_PLACE)
			places_prefetch(ahead->places, &key_ahead);
		/* A frame that is left out is not named, lest its object be read and warned of. */
		if (gap->kind != GAP_PLACE || (gap->continues_chain && chain_has_ended)) {
			ids[i] = NO_PLACE;
			continue;
		}
		ids[i] = places_find(gap->places, &key);
		chain_has_ended = gap->places->style.last_symbols && places_at(gap->places, ids[i])->ends_chain;
	}
	return ids;
}

static inline void prefetch_text(const struct weft *weft, const place_id *ids, size_t index)
{
	if (index >= weft->gap_count || ids[index] == NO_PLACE)
		return;

	const char *place = (const char *)places_at(weft->gaps[index].places, ids[index]);

	for (size_t line = 0; line < USUAL_PLACE_LINES; line++)
		prefetch(place + line * CACHE_LINE_SIZE);
}

static void fill_gaps(struct weaver *weaver, const struct weft *weft)
{
	const place_id *ids = find_places(weaver, weft);
	struct output *output = weaver->output;
	bool chain_has_ended = false;
	size_t done = 0;

	for (size_t i = 0; i < weft->gap_count; i++) {
		const struct gap *gap = &weft->gaps[i];

		prefetch_text(weft, ids, i + LOOKAHEAD);
		text_bytes(output->text, weft->text->str + done, gap->position - done);
		done = gap->position;
		if (gap->continues_chain && chain_has_ended)
			continue;
		if (gap->kind == GAP_PLACE) {
			chain_has_ended = places_print(gap->places, ids[i], gap->shown_addr, output->text);
		} else if (gap->kind == GAP_CUT) {
			places_print_cut(gap->places, output->text);
		} else {
			tracepoint_print(gap->tracepoint,
					 (struct span){ (const uint8_t *)weft->text->str + done, gap->payload_size },
					 output->text);
			done += gap->payload_size;
		}
		output_drain(output);
	}
	text_bytes(output->text, weft->text->str + done, weft->text->len - done);
	output_drain(output);
}

static bool weave(void *context, void *block)
{
	struct weaver *weaver = context;
	struct weft *weft = block;

	if (!weaver->output->closed)
		fill_gaps(weaver, weft);
	g_string_truncate(weft->text, 0);
	weft->gap_count = 0;
	return !weaver->output->closed;
}

void weaver_send(struct weaver *weaver)
{
	size_t text_size = weaver->weft->text->len, gap_count = weaver->weft->gap_count;

	if (!weaver->relay)
		weaver->relay =
			relay_create(&(struct relay_opts){ weaver, weft_create, weft_destroy, weave, WEFTS_MAX });
	weaver->weft = relay_exchange(weaver->relay, weaver->weft);
	relay_claim(weaver->weft->text->str, MIN(text_size, weaver->weft->text->allocated_len));
	relay_claim(weaver->weft->gaps, MIN(gap_count, weaver->weft->gap_room) * sizeof(struct gap));
	weaver->has_stopped = relay_has_stopped(weaver->relay);
}

void weaver_flush(struct weaver *weaver)
{
	g_clear_pointer(&weaver->relay, relay_destroy);
	weave(weaver, weaver->weft);
	output_flush(weaver->output);
}
