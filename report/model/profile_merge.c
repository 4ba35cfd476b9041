/* Adds one profile to another, whose ids for the same things differ. */
#include "report/model/profile_tables.h"

/* An event goes to the first of its name that the other's earlier events have not taken. */
static void translate_events(struct profile *profile, const struct profile *other, uint32_t *ids)
{
	size_t known = profile->events->len;
	g_autofree bool *taken = g_new0(bool, known);

	for (uint32_t i = 0; i < other->events->len; i++) {
		const struct profile_event *event = event_at(other, i);
		uint32_t id = 0;

		while (id < known && (taken[id] || strcmp(event_at(profile, id)->name, event->name) != 0))
			id++;
		if (id < known)
			taken[id] = true;
		else
			id = profile_add_event(profile, event->name, &event->attr, profile->events->len);
		event_at(profile, id)->samples += event->samples;
		event_at(profile, id)->period += event->period;
		event_at(profile, id)->taken += event->taken;
		weight_add(&event_at(profile, id)->hidden, event->hidden);
		ids[i] = id;
	}
}

static uint32_t translate_key(struct profile *profile, struct key key, const uint32_t *events,
			      const uint32_t *locations)
{
	struct profile_tables *tables = profile->tables;

	key.values[0] = events[key.values[0]];
	for (size_t i = 0; i < tables->column_count; i++) {
		uint64_t *value = &key.values[i + 1];
		const char *text = (const char *)(uintptr_t)*value;

		if (COLUMN_BIT(tables->columns[i]) & LOCATION_COLUMNS)
			*value = locations[*value];
		else if (COLUMN_BIT(tables->columns[i]) & TEXT_COLUMNS)
			*value = (uintptr_t)sequence_table_text(&tables->texts, text, strlen(text));
	}
	return profile_intern_key(tables, &key);
}

static stack_id translate_stack(struct profile *profile, struct stack stack, const uint32_t *locations, GArray *scratch)
{
	location_id *frames = (location_id *)g_array_set_size(scratch, stack.depth + 1)->data;

	for (size_t i = 0; i < stack.depth; i++)
		frames[i] = locations[stack.frames[i]];
	frames[stack.depth] = stack.cut;
	return row_table_intern_stack(&profile->tables->rows, frames, stack.depth + 1);
}

void profile_merge(struct profile *profile, const struct profile *other)
{
	g_autofree uint32_t *events = g_new(uint32_t, other->events->len);
	g_autofree uint32_t *locations = g_new(uint32_t, locations_count(other->locations));
	g_autofree uint32_t *keys = g_new(uint32_t, profile_key_count(other));
	g_autofree uint32_t *stacks = g_new(uint32_t, profile_stack_count(other));
	g_autofree uint32_t *rows = g_new(uint32_t, other->rows->len);
	g_autoptr(GArray) scratch = g_array_new(FALSE, FALSE, sizeof(location_id));

	translate_events(profile, other, events);
	for (location_id i = 0; i < locations_count(other->locations); i++)
		locations[i] = locations_intern(profile->locations, locations_at(other->locations, i));
	for (uint32_t i = 0; i < profile_key_count(other); i++)
		keys[i] = translate_key(profile, profile_key_at(other, i), events, locations);
	for (stack_id i = 0; i < profile_stack_count(other); i++)
		stacks[i] = translate_stack(profile, profile_stack(other, i), locations, scratch);
	for (size_t i = 0; i < other->rows->len; i++) {
		struct row row = g_array_index(other->rows, struct row, i);

		rows[i] = row_table_add(&profile->tables->rows,
					&(struct row){ keys[row.key], locations[row.ip], stacks[row.stack],
						       events[row.event], row.samples, row.period });
	}
	for (size_t i = 0; i < other->timeline->len; i++) {
		struct moment moment = g_array_index(other->timeline, struct moment, i);

		moment.row = rows[moment.row];
		g_array_append_val(profile->timeline, moment);
	}
	losses_add(&profile->losses, &other->losses);
	profile->first_time = MIN(profile->first_time ?: other->first_time, other->first_time ?: profile->first_time);
	profile->last_time = MAX(profile->last_time, other->last_time);
}
