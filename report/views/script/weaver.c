#include "report/views/script/weaver.h"

#include "report/output/relay.h"

#define WEFTS_MAX 48
#define LOOKAHEAD 8

static void *weft_create(void)
{
	struct weft *weft = g_new0(struct weft, 1);

	weft->text = g_string_new(NULL);
	weft->new_locations = g_array_new(FALSE, FALSE, sizeof(struct located));
	return weft;
}

static void weft_destroy(void *data)
{
	struct weft *weft = data;

	g_string_free(weft->text, TRUE);
	g_array_unref(weft->new_locations);
	g_free(weft->gaps);
	g_free(weft);
}

void weft_grow(struct weft *weft)
{
	weft->gap_room = 2 * weft->gap_room + 256;
	weft->gaps = g_renew(struct gap, weft->gaps, weft->gap_room);
}

struct weaver *weaver_create(const struct locations *locations, struct output *output)
{
	struct weaver *weaver = g_new(struct weaver, 1);

	*weaver = (struct weaver){ weft_create(), locations, .output = output };
	weaver->known_locations = g_array_new(FALSE, FALSE, sizeof(struct located));
	return weaver;
}

void weaver_destroy(struct weaver *weaver)
{
	if (!weaver)
		return;
	relay_destroy(weaver->relay);
	weft_destroy(weaver->weft);
	g_array_unref(weaver->known_locations);
	g_free(weaver);
}

/* A place is two cache misses away: its entry, and then its text. */
static inline void look_ahead(const struct weft *weft, size_t index)
{
	if (index + 2 * LOOKAHEAD >= weft->gap_count)
		return;

	const struct gap *near = &weft->gaps[index + LOOKAHEAD], *far = near + LOOKAHEAD;
	const struct place *place =
		near->kind == GAP_PLACE ? places_peek(near->places, near->location, near->is_return) : NULL;

	if (place)
		__builtin_prefetch(place->text);
	if (far->kind == GAP_PLACE)
		__builtin_prefetch(places_peek(far->places, far->location, far->is_return));
}

static void fill_gaps(struct weaver *weaver, const struct weft *weft)
{
	const struct located *locations = (const struct located *)weaver->known_locations->data;
	struct output *output = weaver->output;
	bool chain_has_ended = false;
	size_t done = 0;

	for (size_t i = 0; i < weft->gap_count; i++) {
		const struct gap *gap = &weft->gaps[i];

		look_ahead(weft, i);
		text_bytes(output->text, weft->text->str + done, gap->position - done);
		done = gap->position;
		if (gap->continues_chain && chain_has_ended)
			continue;
		if (gap->kind == GAP_PLACE) {
			chain_has_ended = places_print(gap->places, locations, gap->location, gap->is_return,
						       gap->shown_addr, output->text);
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

	g_array_append_vals(weaver->known_locations, weft->new_locations->data, weft->new_locations->len);
	if (!weaver->output->closed)
		fill_gaps(weaver, weft);
	g_array_set_size(weft->new_locations, 0);
	g_string_truncate(weft->text, 0);
	weft->gap_count = 0;
	return !weaver->output->closed;
}

static void attach_new_locations(struct weaver *weaver)
{
	size_t count = locations_count(weaver->locations);

	if (count > weaver->locations_sent)
		g_array_append_vals(weaver->weft->new_locations,
				    locations_at(weaver->locations, weaver->locations_sent),
				    count - weaver->locations_sent);
	weaver->locations_sent = count;
}

void weaver_send(struct weaver *weaver)
{
	size_t text_size = weaver->weft->text->len, gap_count = weaver->weft->gap_count;

	if (!weaver->relay)
		weaver->relay =
			relay_create(&(struct relay_opts){ weaver, weft_create, weft_destroy, weave, WEFTS_MAX });
	attach_new_locations(weaver);
	weaver->weft = relay_exchange(weaver->relay, weaver->weft);
	relay_claim(weaver->weft->text->str, MIN(text_size, weaver->weft->text->allocated_len));
	relay_claim(weaver->weft->gaps, MIN(gap_count, weaver->weft->gap_room) * sizeof(struct gap));
	weaver->has_stopped = relay_has_stopped(weaver->relay);
}

void weaver_flush(struct weaver *weaver)
{
	g_clear_pointer(&weaver->relay, relay_destroy);
	attach_new_locations(weaver);
	weave(weaver, weaver->weft);
	output_flush(weaver->output);
}
