#include "report/views/table/histogram.h"

#include "report/views/table/ranking.h"

struct builder {
	struct histogram *histogram;
	const struct profile *profile;
	const struct labels *labels;
	uint32_t *context_after_key; /* plus one, so that 0 is "not yet" */
	uint32_t *own_places; /* by location: where its own samples go; NULL if that is its real function's step */
	const uint32_t *site_steps; /* beside the labels' ids */
	GArray *scratch;
	struct focus *focus; /* or NULL */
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

static struct place *place_at(const struct histogram *histogram, uint32_t id)
{
	return &g_array_index(histogram->places, struct place, id);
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

	g_array_set_size(histogram->steps, labels_count(builder->labels));
	for (location_id location = 0; location < locations_count(builder->profile->locations); location++) {
		struct label_span span = labels_of(builder->labels, location);

		for (struct site site = { location }; site.frame < span.count; site.frame++) {
			label_id label = span.ids[site.frame];
			struct step *step = &g_array_index(histogram->steps, struct step, label);

			if (step->label != label)
				*step = (struct step){ place_of(histogram, label, site, site), label, label, site };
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
		uint32_t *steps = site_steps + (span.ids - (const label_id *)builder->labels->ids->data);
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

static uint32_t own_place(const struct builder *builder, location_id ip)
{
	struct label_span span = labels_of(builder->labels, ip);

	return builder->own_places ? builder->own_places[ip]
				   : histogram_step(builder->histogram, span.ids[span.count - 1])->place;
}

/* Where most locations have no name, and so are labels of their own, too few chains are alike to pay for the search. */
static bool merges_chains(const struct builder *builder)
{
	return builder->labels->list->len < locations_count(builder->profile->locations) / 2;
}

static uint32_t intern_chain(struct builder *builder, struct sequence_table *chains, struct stack stack, uint32_t self)
{
	size_t count = 0;

	if (builder->scratch->len < stack.depth * FRAMES_MAX + 2)
		g_array_set_size(builder->scratch, stack.depth * FRAMES_MAX + 2);

	uint32_t *steps = (uint32_t *)builder->scratch->data;

	for (size_t i = 0; i < stack.depth; i++) {
		struct label_place sites = g_array_index(builder->labels->places, struct label_place, stack.frames[i]);

		for (uint32_t frame = 0; frame < sites.count; frame++)
			steps[count++] = builder->site_steps[sites.first + frame];
	}
	if (stack.cut != CUT_NONE)
		steps[count++] = LABEL_CUT;
	steps[count++] = self;
	return (merges_chains(builder) ? sequence_table_intern : sequence_table_append)(chains, steps,
											count * sizeof(*steps));
}

uint32_t histogram_entry_id(const struct histogram *histogram, uint32_t context, uint32_t place_id)
{
	const struct place *place = place_at(histogram, place_id);

	if (!place->first_entry_after || place->first_context == context)
		return place->first_entry_after - 1;

	uint32_t later = pair_table_find(&histogram->later_entries, context, place_id);

	return later == UINT32_MAX ? NO_ID : g_array_index(histogram->later_entry_ids, uint32_t, later);
}

static uint32_t add_entry(struct histogram *histogram, uint32_t context, uint32_t place_id)
{
	struct place *place = place_at(histogram, place_id);
	uint32_t id = histogram->entries->len;

	g_array_append_vals(histogram->entries, &(struct entry){ context, place_id, id }, 1);
	for (size_t member = 0; member < histogram->opts.event_count; member++)
		g_array_append_vals(histogram->weights, &(struct entry_weights){ 0 }, 1);
	if (place->first_entry_after) {
		pair_table_add(&histogram->later_entries, context, place_id);
		g_array_append_val(histogram->later_entry_ids, id);
	} else {
		place->first_context = context;
		place->first_entry_after = id + 1;
	}
	return id;
}

static inline uint32_t entry_of(struct histogram *histogram, uint32_t context, uint32_t place)
{
	uint32_t id = histogram_entry_id(histogram, context, place);

	return id == NO_ID ? add_entry(histogram, context, place) : id;
}

static struct entry_weights *weights_of(const struct histogram *histogram, uint32_t entry, size_t member)
{
	return &g_array_index(histogram->weights, struct entry_weights, entry * histogram->opts.event_count + member);
}

static void add_row(struct builder *builder, uint32_t row_index, struct focused focused, size_t member)
{
	struct histogram *histogram = builder->histogram;
	const struct row *row = &g_array_index(builder->profile->rows, struct row, row_index);

	histogram->keys.parent = focused.parent;

	uint32_t self = entry_of(histogram, context_of(builder, row_index), own_place(builder, focused.ip));
	struct entry_weights *weights = weights_of(histogram, self, member);

	weights->children += row->period;
	weights->self += row->period;
	weights->samples += row->samples;
	if (locations_at(builder->profile->locations, row->ip)->mode == MODE_KERNEL)
		weights->kernel += row->period;
	if (!row->stack || (!histogram->opts.children && !histogram->opts.graphs))
		return;

	uint32_t chain = intern_chain(builder, &histogram->chains, focused.stack, self);
	struct weight weight = { row->samples, row->period };

	if (chain == histogram->chain_weights->len)
		g_array_append_val(histogram->chain_weights, weight);
	else
		weight_add(&g_array_index(histogram->chain_weights, struct weight, chain), weight);
}

static void add_children(struct histogram *histogram, size_t member)
{
	g_autofree uint32_t *marks = g_new0(uint32_t, histogram->places->len);

	for (uint32_t mark = 1; mark <= histogram->chains.count; mark++) {
		struct chain chain = histogram_chain(&histogram->chains, mark - 1);
		struct entry self = g_array_index(histogram->entries, struct entry, chain.self);
		uint64_t period = g_array_index(histogram->chain_weights, struct weight, mark - 1).period;

		marks[self.place] = mark;
		for (uint32_t depth = chain.count; depth; depth--) {
			uint32_t place = histogram_step(histogram, chain.steps[depth - 1])->place;

			if (place == NO_ID || marks[place] == mark)
				continue;
			marks[place] = mark;

			uint32_t id = entry_of(histogram, self.context, place);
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
		add_children(histogram, member);
}

static void build(struct histogram *histogram, const struct profile *profile, struct labels *labels)
{
	const struct table_layout *layout = histogram->opts.layout;
	bool keys_by_site = table_layout_find(layout, "symoff") || table_layout_find(layout, "srcline") ||
			    table_layout_find(layout, "srcfile");
	bool by_site = keys_by_site || histogram->opts.frames_by_line;
	g_autofree uint32_t *contexts = g_new0(uint32_t, profile_key_count(profile));
	g_autofree uint32_t *own_places = by_site ? g_new(uint32_t, locations_count(profile->locations)) : NULL;
	g_autofree uint32_t *site_steps = by_site ? g_new(uint32_t, labels->ids->len) : NULL;
	g_autoptr(GArray) scratch = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	OWNED(focus) focus = focus_create(&histogram->opts.focus, labels);
	struct builder builder = {
		histogram, profile, labels, contexts, own_places, site_steps ?: (const uint32_t *)labels->ids->data,
		scratch,   focus,
	};

	histogram->places_are_labels = !keys_by_site && table_layout_find(layout, "symbol");
	if (histogram->places_are_labels)
		g_array_set_size(histogram->places, labels_count(labels));
	g_array_append_vals(histogram->steps, &(struct step){ NO_ID, LABEL_CUT, LABEL_CUT }, 1);
	if (by_site)
		make_site_steps(&builder, site_steps);
	else
		make_label_steps(&builder);
	/* The first event last, since its chains are the ones that stay. */
	for (size_t member = histogram->opts.event_count; member--;)
		add_member(&builder, member);
}

struct histogram *histogram_create(const struct profile *profile, struct labels *labels,
				   const struct histogram_opts *opts)
{
	struct histogram *histogram = g_new0(struct histogram, 1);

	histogram->keys = (struct key_context){ profile, labels, opts->keys };
	histogram->opts = *opts;
	histogram->entries = g_array_sized_new(FALSE, FALSE, sizeof(struct entry), labels_count(labels));
	histogram->totals = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct weight)), opts->event_count);
	histogram->steps = g_array_new(FALSE, TRUE, sizeof(struct step));
	histogram->chain_weights = g_array_sized_new(FALSE, FALSE, sizeof(struct weight),
						     opts->children || opts->graphs ? profile->rows->len : 0);
	histogram->weights = g_array_sized_new(FALSE, FALSE, sizeof(struct entry_weights), labels_count(labels));
	histogram->places = g_array_new(FALSE, TRUE, sizeof(struct place));
	histogram->context_rows = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	histogram->later_entry_ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	build(histogram, profile, labels);
	histogram_rank(histogram);
	return histogram;
}

void histogram_destroy(struct histogram *histogram)
{
	if (!histogram)
		return;

	GArray *arrays[] = {
		histogram->entries, histogram->totals, histogram->chain_weights, histogram->steps,
		histogram->weights, histogram->places, histogram->context_rows,	 histogram->later_entry_ids,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		g_array_unref(arrays[i]);
	sequence_table_deinit(&histogram->contexts);
	sequence_table_deinit(&histogram->place_values);
	sequence_table_deinit(&histogram->chains);
	pair_table_deinit(&histogram->later_entries);
	g_free(histogram);
}

void histogram_look_ahead(const struct histogram *histogram, size_t index)
{
	const size_t distance = 8;

	if (index + 2 * distance >= histogram->entries->len)
		return;

	const struct entry *near = histogram_entry(histogram, index + distance), *far = near + distance;
	location_id location = place_at(histogram, near->place)->site.location;

	__builtin_prefetch(place_at(histogram, far->place));
	__builtin_prefetch(histogram_weights(histogram, far, 0));
	__builtin_prefetch(locations_at(histogram->keys.profile->locations, location));
	__builtin_prefetch(&g_array_index(histogram->keys.labels->places, struct label_place, location));
	if (histogram->places_are_labels)
		__builtin_prefetch(labels_at(histogram->keys.labels, near->place));
}

uint64_t histogram_measure(const struct histogram *histogram, const struct entry *entry, size_t member,
			   enum measure measure)
{
	const struct entry_weights *weights = histogram_weights(histogram, entry, member);

	switch (measure) {
	case MEASURE_CHILDREN:
		return weights->children;
	case MEASURE_KERNEL:
		return weights->kernel;
	case MEASURE_USER:
		return weights->self - weights->kernel;
	case MEASURE_SAMPLES:
		return weights->samples;
	default:
		return weights->self;
	}
}

double histogram_share(const struct histogram *histogram, size_t member, uint64_t period)
{
	uint64_t total = g_array_index(histogram->totals, struct weight, member).period;

	return total ? 100.0 * period / total : 0;
}

uint64_t histogram_value(struct histogram *histogram, const struct entry *entry, const struct table_column *column)
{
	bool of_row = column->key->of_row;

	if (!of_row && histogram->places_are_labels)
		return column->key->of_site(&histogram->keys, place_at(histogram, entry->place)->site);

	struct span values = sequence_table_at(of_row ? &histogram->contexts : &histogram->place_values,
					       of_row ? entry->context : entry->place);
	size_t index = 0;

	for (const struct table_column *earlier = histogram->opts.layout->columns; earlier < column; earlier++)
		index += earlier->key && (earlier->key->of_row != NULL) == of_row;
	return words_at((struct words){ values.bytes }, index);
}

struct site histogram_site(const struct histogram *histogram, const struct entry *entry)
{
	return place_at(histogram, entry->place)->site;
}

const struct row *histogram_row(const struct histogram *histogram, const struct entry *entry)
{
	uint32_t index = g_array_index(histogram->context_rows, uint32_t, entry->context);

	return &g_array_index(histogram->keys.profile->rows, struct row, index);
}
