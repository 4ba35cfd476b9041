#include "report/model/profile_tables.h"

static void event_clear(void *event)
{
	g_free(((struct profile_event *)event)->name);
}

struct profile *profile_create(struct inputs *inputs, const struct profile_opts *opts)
{
	struct profile *profile = g_new0(struct profile, 1);
	struct profile_tables *tables = g_new0(struct profile_tables, 1);

	profile->inputs = inputs;
	profile->opts = *opts;
	profile->locations = locations_create();
	profile->events = g_array_new(FALSE, TRUE, sizeof(struct profile_event));
	g_array_set_clear_func(profile->events, event_clear);
	profile->rows = growing_array_new(sizeof(struct row));
	profile->timeline = growing_array_new(sizeof(struct moment));
	profile->tables = tables;
	row_table_init(&tables->rows, profile->locations, profile->rows, opts->timeline ? profile->timeline : NULL);
	tables->rows.keys_vary_most = opts->columns & TEXT_COLUMNS;
	tables->event_ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	for (enum column column = 0; column < COLUMN_COUNT; column++) {
		if (opts->columns & COLUMN_BIT(column)) {
			tables->columns[tables->column_count++] = column;
			tables->place[column] = tables->column_count;
		}
	}
	return profile;
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;

	struct profile_tables *tables = profile->tables;

	payload_text_destroy(tables->payloads);
	sequence_table_deinit(&tables->keys);
	pair_table_deinit(&tables->short_keys);
	sequence_table_deinit(&tables->texts);
	row_table_deinit(&tables->rows);
	g_array_unref(tables->event_ids);
	g_free(tables);
	locations_destroy(profile->locations);
	g_array_unref(profile->events);
	g_array_unref(profile->rows);
	g_array_unref(profile->timeline);
	g_free(profile);
}

uint32_t profile_add_event(struct profile *profile, const char *escaped_name, const struct perf_event_attr *attr,
			   uint32_t leader)
{
	struct profile_event event = { .name = g_strdup(escaped_name), .attr = *attr, .leader = leader };

	g_array_append_val(profile->events, event);
	return profile->events->len - 1;
}

uint32_t profile_intern_key(struct profile_tables *tables, const struct key *key)
{
	if (tables->column_count != 1)
		return sequence_table_intern_words(&tables->keys, key->values, 1 + tables->column_count);

	/* A tracepoint's text is looked up for every sample, and a pair takes one memory access instead of three. */
	uint32_t id = pair_table_intern(&tables->short_keys, key->values[1], key->values[0]);

	return id < tables->keys.count ? id
				       : sequence_table_append(&tables->keys, key->values, 2 * sizeof(*key->values));
}

struct key profile_key_at(const struct profile *profile, uint32_t id)
{
	struct span bytes = sequence_table_at(&profile->tables->keys, id);
	struct key key;

	memcpy(&key, bytes.bytes, bytes.size);
	return key;
}

void profile_seal(struct profile *profile)
{
	pair_table_deinit(&profile->locations->table);
	row_table_seal(&profile->tables->rows);
}

size_t profile_key_count(const struct profile *profile)
{
	return profile->tables->keys.count;
}

uint64_t profile_value(const struct profile *profile, const struct row *row, enum column column)
{
	const struct profile_tables *tables = profile->tables;

	g_assert(tables->place[column]);
	return words_at((struct words){ sequence_table_at(&tables->keys, row->key).bytes }, tables->place[column]);
}

const char *profile_text(const struct profile *profile, const struct row *row, enum column column)
{
	return (const char *)(uintptr_t)profile_value(profile, row, column);
}

size_t profile_stack_count(const struct profile *profile)
{
	return profile->tables->rows.stacks.count;
}

struct stack profile_stack(const struct profile *profile, stack_id id)
{
	return row_table_stack(&profile->tables->rows, id);
}

struct stack profile_row_stack(const struct profile *profile, const struct row *row)
{
	return row->stack ? profile_stack(profile, row->stack) : (struct stack){ &row->ip, 1 };
}
