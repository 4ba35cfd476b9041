#include "report/views/table/histogram_build.h"

#include "format/prefetch.h"

#define FRAMES_PREFETCHED 4 /* those nearer to the root repeat, and so are at hand */

struct builder {
	struct histogram *histogram;
	const struct profile *profile;
	const struct labels *labels;
	uint32_t *context_after_key; /* plus one, so that 0 is "not yet" */
	uint32_t *own_places; /* by location: where its own samples go; NULL if that is its real function's step */
	const uint32_t *site_steps; /* beside the labels' ids */
	GArray *scratch;
	struct focus *focus; /* or NULL */
	uint32_t entry_count;
};

static uint32_t intern_values(struct histogram *histogram, struct sequence_table *table, const struct row *row,
			      struct site site, struct site line_site)
{
	const struct table_layout *layout = histogram->opts.layout;
	uint64_t values[TABLE_COLUMNS_MAX];
	size_t count = 0;

	for (const struct table_column *column = layout->columns; column < layout->columns + layout->count; column++) {
		const struct sort_key *key = column->key;

		if (key && key->of_row && row)
			values[count++] = key->of_row(&histogram->keys, row, column);
		else if (key && key->of_site && !row)
			values[count++] =
				key->of_site(&histogram->keys, key->detail == DETAIL_LINES ? line_site : site);
	}
	return sequence_table_intern(table, values, count * sizeof(*values));
}

static uint32_t context_of(struct builder *builder, uint32_t row_index)
{
	struct histogram *histogram = builder->histogram;
	const struct row *row = &g_array_index(builder->profile->rows, struct row, row_index);
	uint32_t *after = &builder->context_after_key[row->key];

	/* The parent is the one key that rows of one `key` can differ in. */
	if (!*after || histogram->opts.focus.parents) {
		*after =
			1 + intern_values(histogram, &histogram->contexts, row, (struct site){ 0 }, (struct site){ 0 });
		if (*after > histogram->context_rows->len)
			g_array_append_val(histogram->context_rows, row_index);
	}
	return *after - 1;
}

static uint32_t place_of(struct histogram *histogram, label_id label, struct site site, struct site line_site)
{
	if (histogram->places_are_labels) {
		place_at(histogram, label)->site = site;
		return label;
	}

	uint32_t id = intern_values(histogram, &histogram->place_values, NULL, site, line_site);

	if (id == histogram->places->len)
		g_array_append_vals(histogram->places, &(struct place){ site }, 1);
	return id;
}

/* The usual case, in which nothing tells the sites of one label apart: a label's id is that of its step. */
static void make_label_steps(struct builder *builder)
{
	struct histogram *histogram = builder->histogram;
	g_autofree bool *seen = g_new0(bool, labels_count(builder->labels));

	if (histogram->steps)
		g_array_set_size(histogram->steps, labels_count(builder->labels));
	for (location_id location = 0; location < locations_count(builder->profile->locations); location++) {
		struct label_span span = labels_of(builder->labels, location);

		for (struct site site = { location }; site.frame < span.count; site.frame++) {
			label_id label = span.ids[site.frame];

			if (seen[label])
				continue;
			seen[label] = true;

			struct step step = { place_of(histogram, label, site, site), label, label, site };

			if (histogram->steps)
				g_array_index(histogram->steps, struct step, label) = step;
		}
	}
}

static void make_site_steps(struct builder *builder, uint32_t *site_steps)
{
	struct histogram *histogram = builder->histogram;
	struct pair_table step_ids = { 0 }, frame_ids = { 0 };

	pair_table_add(&step_ids, NO_ID, LABEL_CUT);
	pair_table_add(&frame_ids, 0, LABEL_CUT);
	for (location_id location = 0; location < locations_count(builder->profile->locations); location++) {
		struct label_span span = labels_of(builder->labels, location);
		uint32_t *steps = site_steps + labels_first_frame(builder->labels, location);
		struct site real = { location, span.count - 1 };

		for (struct site site = { location }; site.frame < span.count; site.frame++) {
			label_id label = span.ids[site.frame];
			struct step step = { place_of(histogram, label, site, site), label, label, site };

			if (histogram->opts.frames_by_line)
				step.frame = pair_table_intern(
					&frame_ids, (uintptr_t)site_source_line(&histogram->keys, site), label);
			steps[site.frame] = pair_table_intern(&step_ids, step.place, step.frame);
			if (steps[site.frame] == histogram->steps->len)
				g_array_append_val(histogram->steps, step);
		}
		/* A sample's own function is the real one, but its line is that of the innermost inlined one. */
		builder->own_places[location] =
			place_of(histogram, span.ids[real.frame], real, (struct site){ location });
	}
	pair_table_deinit(&step_ids);
	pair_table_deinit(&frame_ids);
}

static inline uint32_t own_place(const struct builder *builder, location_id ip)
{
	return builder->own_places ? builder->own_places[ip]
				   : histogram_step(builder->histogram, labels_real(builder->labels, ip)).place;
}

/* Where most locations have no name, and so are labels of their own, too few chains are alike to pay for the search. */
static bool merges_chains(const struct builder *builder)
{
	return labels_count(builder->labels) < locations_count(builder->profile->locations) / 2;
}

static uint32_t intern_chain(struct builder *builder, struct sequence_table *chains, struct stack stack, uint32_t self)
{
	size_t count = 0;

	if (builder->scratch->len < stack.depth * FRAMES_MAX + 2)
		g_array_set_size(builder->scratch, stack.depth * FRAMES_MAX + 2);

	uint32_t *steps = (uint32_t *)builder->scratch->data;

	for (size_t i = 0; i < stack.depth; i++) {
		uint32_t first = labels_first_frame(builder->labels, stack.frames[i]);

		for (uint32_t end = first + builder->labels->depths[stack.frames[i]]; first < end; first++)
			steps[count++] = builder->site_steps[first];
	}
	if (stack.cut != CUT_NONE)
		steps[count++] = LABEL_CUT;
	steps[count++] = self;
	return (merges_chains(builder) ? sequence_table_intern : sequence_table_append)(chains, steps,
											count * sizeof(*steps));
}

/* The arrays of entries grow ahead of them, since appending to a GArray takes a hundred instructions. */
static void resize_entries(struct histogram *histogram, size_t count)
{
	g_array_set_size(histogram->entries, count);
	g_array_set_size(histogram->weights, count * histogram->opts.event_count);
}

static struct entry_weights *weights_of(const struct histogram *histogram, uint32_t entry, size_t member)
{
	return &g_array_index(histogram->weights, struct entry_weights, entry * histogram->opts.event_count + member);
}

static uint32_t add_entry(struct builder *builder, uint32_t context, uint32_t place_id)
{
	struct histogram *histogram = builder->histogram;
	struct place *place = place_at(histogram, place_id);
	uint32_t id = builder->entry_count++;

	if (id == histogram->entries->len)
		resize_entries(histogram, id + ENTRIES_PER_GROWTH);
	g_array_index(histogram->entries, struct entry, id) = (struct entry){ context, place_id, id };
	if (place->first_entry_after) {
		pair_table_put(&histogram->later_entries, context, place_id, id);
	} else {
		place->first_context = context;
		place->first_entry_after = id + 1;
	}
	return id;
}

static inline uint32_t entry_of(struct builder *builder, uint32_t context, uint32_t place)
{
	uint32_t id = histogram_entry_id(builder->histogram, context, place);

	return id == NO_ID ? add_entry(builder, context, place) : id;
}

/* The second step of a lookahead, once the place itself has been fetched. */
static inline void prefetch_first_entry(const struct histogram *histogram, uint32_t place)
{
	uint32_t id = MAX(place_at(histogram, place)->first_entry_after, 1) - 1;

	prefetch(weights_of(histogram, id, 0));
	prefetch(histogram_entry(histogram, id));
}

/* A row's way to its entry leads through three arrays, and waits for memory at each. */
static inline void prefetch_for_rows(const struct builder *builder, const struct row *row)
{
	const struct row *near = row + LOOKAHEAD, *middle = near + LOOKAHEAD, *far = middle + LOOKAHEAD;
	const struct labels *labels = builder->labels;
	struct stack stack = far->stack ? profile_stack(builder->profile, far->stack) : (struct stack){ &far->ip, 1 };

	for (size_t i = 0; i < MIN(stack.depth, FRAMES_PREFETCHED); i++) {
		prefetch(&labels->ids[stack.frames[i]]);
		prefetch(&labels->depths[stack.frames[i]]);
	}
	prefetch(locations_at(builder->profile->locations, far->ip));
	prefetch(place_at(builder->histogram, own_place(builder, middle->ip)));
	prefetch_first_entry(builder->histogram, own_place(builder, near->ip));
}

static void add_row(struct builder *builder, uint32_t row_index, struct focused focused, size_t member)
{
	struct histogram *histogram = builder->histogram;
	const struct row *row = &g_array_index(builder->profile->rows, struct row, row_index);

	histogram->keys.parent = focused.parent;

	uint32_t self = entry_of(builder, context_of(builder, row_index), own_place(builder, focused.ip));
	struct entry_weights *weights = weights_of(histogram, self, member);

	weights->children += row->period;
	weights->self += row->period;
	weights->samples += row->samples;
	if (locations_at(builder->profile->locations, row->ip)->mode == MODE_KERNEL)
		weights->kernel += row->period;
	/* A focus may have left none of a stack's frames. */
	if ((!focused.stack.depth && focused.stack.cut == CUT_NONE) ||
	    (!histogram->opts.children && !histogram->opts.graphs))
		return;

	uint32_t chain = intern_chain(builder, &histogram->chains, focused.stack, self);
	struct weight weight = { row->samples, row->period };

	if (chain == histogram->chain_weights->len)
		g_array_set_size(histogram->chain_weights, chain + ENTRIES_PER_GROWTH);
	weight_add(&g_array_index(histogram->chain_weights, struct weight, chain), weight);
}

static inline void prefetch_for_chains(const struct histogram *histogram, const uint32_t *marks, uint32_t id)
{
	struct chain near = histogram_chain(&histogram->chains, id + LOOKAHEAD);
	struct chain far = histogram_chain(&histogram->chains, id + 2 * LOOKAHEAD);

	prefetch(histogram_entry(histogram, far.self));
	for (size_t i = 0; !histogram->steps && i < MIN(far.count, FRAMES_PREFETCHED); i++) {
		prefetch(&marks[far.steps[i]]);
		prefetch(place_at(histogram, far.steps[i]));
	}
	for (size_t i = 1; !histogram->steps && i < MIN(near.count, FRAMES_PREFETCHED); i++)
		prefetch_first_entry(histogram, near.steps[i]);
}

static void add_children(struct builder *builder, size_t member)
{
	struct histogram *histogram = builder->histogram;
	g_autofree uint32_t *marks = g_new0(uint32_t, histogram->places->len);

	for (uint32_t mark = 1; mark <= histogram->chains.count; mark++) {
		struct chain chain = histogram_chain(&histogram->chains, mark - 1);
		struct entry self = g_array_index(histogram->entries, struct entry, chain.self);
		uint64_t period = g_array_index(histogram->chain_weights, struct weight, mark - 1).period;

		if (mark + 2 * LOOKAHEAD < histogram->chains.count)
			prefetch_for_chains(histogram, marks, mark);
		marks[self.place] = mark;
		for (uint32_t depth = chain.count; depth; depth--) {
			uint32_t place = histogram_step(histogram, chain.steps[depth - 1]).place;

			if (place == NO_ID || marks[place] == mark)
				continue;
			marks[place] = mark;

			uint32_t id = entry_of(builder, self.context, place);
			struct entry *entry = &g_array_index(histogram->entries, struct entry, id);

			entry->depth = MAX(entry->depth, depth);
			weights_of(histogram, id, member)->children += period;
		}
	}
}

static void add_member(struct builder *builder, size_t member)
{
	struct histogram *histogram = builder->histogram;
	const struct histogram_opts *opts = &histogram->opts;
	const struct profile *profile = builder->profile;
	const struct profile_event *event = &g_array_index(profile->events, struct profile_event, opts->events[member]);
	struct weight *total = &g_array_index(histogram->totals, struct weight, member);

	sequence_table_deinit(&histogram->chains);
	if ((opts->children || opts->graphs) && merges_chains(builder))
		sequence_table_reserve(&histogram->chains, MIN(event->samples, profile->rows->len) / 2);
	g_array_set_size(histogram->chain_weights, 0);
	*total = (struct weight){ event->taken, event->period };
	if (!opts->relative)
		weight_add(total, event->hidden);
	for (uint32_t i = 0; event->samples && i < profile->rows->len; i++) {
		const struct row *row = &g_array_index(profile->rows, struct row, i);

		if (i + 3 * LOOKAHEAD < profile->rows->len)
			prefetch_for_rows(builder, row);
		if (row->event != opts->events[member] || (opts->keep && !opts->keep(opts->keep_data, profile, row)))
			continue;

		struct focused focused = { row->ip,
					   row->stack ? profile_stack(profile, row->stack) : (struct stack){ 0 },
					   NO_ID };
		enum focus_verdict verdict = builder->focus ? focus_apply(builder->focus, &focused) : FOCUS_SHOWN;

		if (verdict == FOCUS_SHOWN) {
			add_row(builder, i, focused, member);
		} else if (verdict == FOCUS_DROPPED || opts->relative) {
			total->samples -= profile->opts.branches ? 0 : row->samples;
			total->period -= row->period;
		}
	}
	if (opts->children)
		add_children(builder, member);
}

void histogram_build(struct histogram *histogram, const struct profile *profile, struct labels *labels)
{
	const struct table_layout *layout = histogram->opts.layout;
	bool keys_by_site = table_layout_find(layout, "symoff") || table_layout_find(layout, "srcline") ||
			    table_layout_find(layout, "srcfile");
	bool by_site = keys_by_site || histogram->opts.frames_by_line;
	g_autofree uint32_t *contexts = g_new0(uint32_t, profile_key_count(profile));
	g_autofree uint32_t *own_places = by_site ? g_new(uint32_t, locations_count(profile->locations)) : NULL;
	g_autofree uint32_t *site_steps = by_site ? g_new(uint32_t, labels->frame_count) : NULL;
	g_autoptr(GArray) scratch = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	OWNED(focus) focus = focus_create(&histogram->opts.focus, labels);
	struct builder builder = {
		histogram, profile, labels, contexts, own_places, site_steps ?: labels->ids, scratch, focus,
	};

	histogram->places_are_labels = !keys_by_site && table_layout_find(layout, "symbol");
	if (histogram->places_are_labels)
		g_array_set_size(histogram->places, labels_count(labels));
	if (by_site || !histogram->places_are_labels)
		histogram->steps = g_array_append_vals(g_array_new(FALSE, TRUE, sizeof(struct step)),
						       &(struct step){ NO_ID, LABEL_CUT, LABEL_CUT }, 1);
	if (by_site)
		make_site_steps(&builder, site_steps);
	else
		make_label_steps(&builder);
	/* The first event last, since its chains are the ones that stay. */
	for (size_t member = histogram->opts.event_count; member--;)
		add_member(&builder, member);
	resize_entries(histogram, builder.entry_count);
}
