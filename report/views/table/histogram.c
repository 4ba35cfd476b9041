#include "report/views/table/histogram.h"

#include "report/views/table/ranking.h"

#define CUT_STEP 0

/* What is worked out once for each key, location and stack of the profile. Ids here are plus one, so 0 is "not yet". */
struct builder {
	struct histogram *histogram;
	const struct profile *profile;
	uint32_t *context_of_key, *path_of_stack, *place_of_ip, *place_of_label, *step_of_label;
	uint32_t *first_step_of_location; /* in `location_steps` */
	GArray *location_steps, *scratch;
	struct pair_table step_ids, frame_ids, chain_ids;
	bool places_by_label; /* no key tells the sites of one label apart */
};

static uint32_t intern_values(struct builder *builder, struct sequence_table *table, const struct row *row,
			      struct site site, struct site line_site)
{
	struct histogram *histogram = builder->histogram;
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
	uint32_t *known = &builder->context_of_key[row->key];

	if (!*known) {
		*known = 1 + intern_values(builder, &histogram->contexts, row, (struct site){ 0 }, (struct site){ 0 });
		if (*known > histogram->context_rows->len)
			g_array_append_val(histogram->context_rows, row_index);
	}
	return *known - 1;
}

/* A sample's own function is the real one, but its line is that of the innermost inlined one. */
static uint32_t place_of(struct builder *builder, struct site site, struct site line_site)
{
	struct histogram *histogram = builder->histogram;
	uint32_t *known = &builder->place_of_label[labels_of(histogram->keys.labels, site.location).ids[site.frame]];

	if (!*known || !builder->places_by_label) {
		*known = 1 + intern_values(builder, &histogram->places, NULL, site, line_site);
		if (*known > histogram->place_sites->len)
			g_array_append_val(histogram->place_sites, site);
	}
	return *known - 1;
}

static uint32_t place_of_ip(struct builder *builder, location_id ip)
{
	if (!builder->place_of_ip[ip]) {
		struct site real = { ip, labels_of(builder->histogram->keys.labels, ip).count - 1 };

		builder->place_of_ip[ip] = 1 + place_of(builder, real, (struct site){ ip, 0 });
	}
	return builder->place_of_ip[ip] - 1;
}

static uint32_t step_of(struct builder *builder, struct site site, label_id label)
{
	struct histogram *histogram = builder->histogram;
	bool by_label = builder->places_by_label && !histogram->opts.frames_by_line;

	if (by_label && builder->step_of_label[label])
		return builder->step_of_label[label] - 1;

	struct step step = { place_of(builder, site, site), label, label, site };

	if (histogram->opts.frames_by_line)
		step.frame = pair_table_intern(&builder->frame_ids, (uintptr_t)site_source_line(&histogram->keys, site),
					       label);

	uint32_t id = by_label ? histogram->steps->len : pair_table_intern(&builder->step_ids, step.place, step.frame);

	if (id == histogram->steps->len)
		g_array_append_val(histogram->steps, step);
	builder->step_of_label[label] = id + 1;
	return id;
}

static uint32_t make_path(struct builder *builder, struct stack stack)
{
	const struct labels *labels = builder->histogram->keys.labels;
	size_t count = 0;

	if (builder->scratch->len <= stack.depth * FRAMES_MAX)
		g_array_set_size(builder->scratch, stack.depth * FRAMES_MAX + 1);

	uint32_t *path = (uint32_t *)builder->scratch->data;

	for (size_t i = 0; i < stack.depth; i++) {
		location_id location = stack.frames[i];
		struct label_span span = labels_of(labels, location);
		uint32_t *first = &builder->first_step_of_location[location];

		if (!*first) {
			*first = 1 + builder->location_steps->len;
			for (uint32_t frame = 0; frame < span.count; frame++) {
				uint32_t step = step_of(builder, (struct site){ location, frame }, span.ids[frame]);

				g_array_append_val(builder->location_steps, step);
			}
		}
		for (uint32_t frame = 0; frame < span.count; frame++)
			path[count++] = g_array_index(builder->location_steps, uint32_t, *first - 1 + frame);
	}
	if (stack.cut != CUT_NONE)
		path[count++] = CUT_STEP;
	return sequence_table_intern(&builder->histogram->paths, path, count * sizeof(*path));
}

static uint32_t entry_of(struct histogram *histogram, uint32_t context, uint32_t place)
{
	uint32_t id = pair_table_intern(&histogram->entry_ids, context, place);

	if (id == histogram->entries->len) {
		g_array_append_vals(histogram->entries, &(struct entry){ context, place, id }, 1);
		g_array_append_val(histogram->entry_contexts, context);
		g_array_set_size(histogram->weights, histogram->entries->len * histogram->opts.event_count);
	}
	return id;
}

static struct entry_weights *weights_of(const struct histogram *histogram, uint32_t entry, size_t member)
{
	return &g_array_index(histogram->weights, struct entry_weights, entry * histogram->opts.event_count + member);
}

static void add_row(struct builder *builder, uint32_t row_index, size_t member, GArray *chains)
{
	struct histogram *histogram = builder->histogram;
	const struct row *row = &g_array_index(builder->profile->rows, struct row, row_index);
	uint32_t self = entry_of(histogram, context_of(builder, row_index), place_of_ip(builder, row->ip));
	struct entry_weights *weights = weights_of(histogram, self, member);

	weights->children += row->period;
	weights->self += row->period;
	weights->samples += row->samples;
	if (locations_at(builder->profile->locations, row->ip)->mode == MODE_KERNEL)
		weights->kernel += row->period;
	if (!row->stack || (!histogram->opts.children && !histogram->opts.graphs))
		return;
	if (!builder->path_of_stack[row->stack])
		builder->path_of_stack[row->stack] =
			1 + make_path(builder, profile_stack(builder->profile, row->stack));

	uint32_t path = builder->path_of_stack[row->stack] - 1, id = pair_table_intern(&builder->chain_ids, self, path);

	if (id == chains->len)
		g_array_append_vals(chains, &(struct chain){ self, path }, 1);
	weight_add(&g_array_index(chains, struct chain, id).weight, (struct weight){ row->samples, row->period });
}

static void add_children(struct builder *builder, const GArray *chains, size_t member)
{
	struct histogram *histogram = builder->histogram;
	g_autofree uint32_t *marks = g_new0(uint32_t, histogram->places.count);

	for (uint32_t mark = 1; mark <= chains->len; mark++) {
		const struct chain *chain = &g_array_index(chains, struct chain, mark - 1);
		struct entry self = g_array_index(histogram->entries, struct entry, chain->self);
		struct path path = histogram_path(histogram, chain->path);

		marks[self.place] = mark;
		for (uint32_t depth = path.count; depth; depth--) {
			uint32_t place = histogram_step(histogram, path.steps[depth - 1])->place;

			if (place == NO_ID || marks[place] == mark)
				continue;
			marks[place] = mark;

			uint32_t id = entry_of(histogram, self.context, place);
			struct entry *entry = &g_array_index(histogram->entries, struct entry, id);

			entry->depth = MAX(entry->depth, depth);
			weights_of(histogram, id, member)->children += chain->weight.period;
		}
	}
}

static void add_member(struct builder *builder, size_t member)
{
	struct histogram *histogram = builder->histogram;
	const struct histogram_opts *opts = &histogram->opts;
	const struct profile *profile = builder->profile;
	const struct profile_event *event = &g_array_index(profile->events, struct profile_event, opts->events[member]);
	g_autoptr(GArray) chains = g_array_new(FALSE, FALSE, sizeof(struct chain));
	struct weight total = { event->taken, event->period };

	for (uint32_t i = 0; event->samples && i < profile->rows->len; i++) {
		const struct row *row = &g_array_index(profile->rows, struct row, i);

		if (row->event == opts->events[member] && (!opts->keep || opts->keep(opts->keep_data, profile, row)))
			add_row(builder, i, member, chains);
	}
	if (opts->children)
		add_children(builder, chains, member);
	if (!opts->relative)
		weight_add(&total, event->hidden);
	g_array_append_val(histogram->totals, total);
	pair_table_deinit(&builder->chain_ids);
	if (member == 0)
		histogram->chains = g_steal_pointer(&chains);
}

static bool keys_follow_labels(const struct table_layout *layout)
{
	return !table_layout_find(layout, "symoff") && !table_layout_find(layout, "srcline") &&
	       !table_layout_find(layout, "srcfile");
}

static void build(struct histogram *histogram, const struct profile *profile)
{
	size_t locations = locations_count(profile->locations), labels = labels_count(histogram->keys.labels);
	g_autofree uint32_t *by_key = g_new0(uint32_t, profile_key_count(profile));
	g_autofree uint32_t *by_stack = g_new0(uint32_t, profile_stack_count(profile));
	g_autofree uint32_t *by_location = g_new0(uint32_t, 2 * locations + 1);
	g_autofree uint32_t *by_label = g_new0(uint32_t, 2 * labels);
	g_autoptr(GArray) location_steps = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	g_autoptr(GArray) scratch = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	struct builder builder = {
		.histogram = histogram,
		.profile = profile,
		.context_of_key = by_key,
		.path_of_stack = by_stack,
		.place_of_ip = by_location,
		.first_step_of_location = by_location + locations,
		.place_of_label = by_label,
		.step_of_label = by_label + labels,
		.location_steps = location_steps,
		.scratch = scratch,
		.places_by_label = keys_follow_labels(histogram->opts.layout),
	};

	g_array_append_vals(histogram->steps, &(struct step){ NO_ID, LABEL_CUT, LABEL_CUT }, 1);
	pair_table_add(&builder.step_ids, NO_ID, LABEL_CUT);
	pair_table_add(&builder.frame_ids, 0, LABEL_CUT);
	for (size_t member = 0; member < histogram->opts.event_count; member++)
		add_member(&builder, member);
	pair_table_deinit(&builder.step_ids);
	pair_table_deinit(&builder.frame_ids);
}

struct histogram *histogram_create(const struct profile *profile, struct labels *labels,
				   const struct histogram_opts *opts)
{
	struct histogram *histogram = g_new0(struct histogram, 1);

	histogram->keys = (struct key_context){ profile, labels };
	histogram->opts = *opts;
	histogram->entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
	histogram->totals = g_array_new(FALSE, FALSE, sizeof(struct weight));
	histogram->steps = g_array_new(FALSE, FALSE, sizeof(struct step));
	histogram->weights = g_array_new(FALSE, TRUE, sizeof(struct entry_weights));
	histogram->entry_contexts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	histogram->place_sites = g_array_new(FALSE, FALSE, sizeof(struct site));
	histogram->context_rows = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	build(histogram, profile);
	histogram_rank(histogram);
	return histogram;
}

void histogram_destroy(struct histogram *histogram)
{
	if (!histogram)
		return;

	GArray *arrays[] = {
		histogram->entries, histogram->totals,	       histogram->chains,      histogram->steps,
		histogram->weights, histogram->entry_contexts, histogram->place_sites, histogram->context_rows,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		g_array_unref(arrays[i]);
	sequence_table_deinit(&histogram->keys.texts);
	sequence_table_deinit(&histogram->contexts);
	sequence_table_deinit(&histogram->places);
	sequence_table_deinit(&histogram->paths);
	pair_table_deinit(&histogram->entry_ids);
	g_free(histogram);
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

uint64_t histogram_value(const struct histogram *histogram, const struct entry *entry,
			 const struct table_column *column)
{
	bool of_row = column->key->of_row;
	struct span values = sequence_table_at(of_row ? &histogram->contexts : &histogram->places,
					       of_row ? entry->context : entry->place);
	size_t index = 0;

	for (const struct table_column *earlier = histogram->opts.layout->columns; earlier < column; earlier++)
		index += earlier->key && (earlier->key->of_row != NULL) == of_row;
	return words_at((struct words){ values.bytes }, index);
}

struct site histogram_site(const struct histogram *histogram, const struct entry *entry)
{
	return g_array_index(histogram->place_sites, struct site, entry->place);
}

const struct row *histogram_row(const struct histogram *histogram, const struct entry *entry)
{
	uint32_t index = g_array_index(histogram->context_rows, uint32_t, entry->context);

	return &g_array_index(histogram->keys.profile->rows, struct row, index);
}
