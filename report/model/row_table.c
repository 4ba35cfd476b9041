#include "report/model/row_table.h"

#include "format/prefetch.h"

void row_table_init(struct row_table *table, struct locations *locations, GArray *rows, GArray *timeline)
{
	table->locations = locations;
	table->rows = rows;
	table->timeline = timeline;
	table->first_rows[0] = g_array_new(FALSE, TRUE, sizeof(uint32_t));
	table->first_rows[1] = g_array_new(FALSE, TRUE, sizeof(uint32_t));
	table->frames = g_array_new(FALSE, FALSE, sizeof(struct located));
	table->frame_ids = g_array_new(FALSE, FALSE, sizeof(location_id));
	row_table_intern_stack(table, &(location_id){ CUT_NONE }, 1);
}

void row_table_seal(struct row_table *table)
{
	g_clear_pointer(&table->first_rows[0], g_array_unref);
	g_clear_pointer(&table->first_rows[1], g_array_unref);
	g_clear_pointer(&table->frames, g_array_unref);
	g_clear_pointer(&table->frame_ids, g_array_unref);
	g_clear_pointer(&table->stacks.slots, g_free);
	pair_table_deinit(&table->later_rows);
}

void row_table_deinit(struct row_table *table)
{
	row_table_seal(table);
	sequence_table_deinit(&table->stacks);
}

stack_id row_table_intern_stack(struct row_table *table, const location_id *frames_and_cut, size_t count)
{
	return sequence_table_intern(&table->stacks, frames_and_cut, count * sizeof(location_id));
}

struct stack row_table_stack(const struct row_table *table, stack_id id)
{
	struct span bytes = sequence_table_at(&table->stacks, id);
	struct stack stack = { (const void *)bytes.bytes, bytes.size / sizeof(location_id) - 1 };

	stack.cut = stack.frames[stack.depth];
	return stack;
}

static inline uint32_t *first_row_of(struct row_table *table, const struct row *row)
{
	GArray *firsts = table->first_rows[row->stack != 0];
	uint32_t index = row->stack ?: table->keys_vary_most ? row->key : row->ip;

	if (G_UNLIKELY(index >= firsts->len))
		g_array_set_size(firsts, index + index / 8 + 64);
	return &g_array_index(firsts, uint32_t, index);
}

static inline uint64_t later_key(const struct row *row)
{
	return (uint64_t)row->key << 32 | row->stack;
}

/* The index of the row like @wanted; that of the next row if there is none yet. */
static inline __attribute__((always_inline)) uint32_t find_row(struct row_table *table, const struct row *wanted)
{
	uint32_t *first = first_row_of(table, wanted);

	if (G_UNLIKELY(!*first)) {
		*first = table->rows->len + 1;
		return *first - 1;
	}

	const struct row *row = &g_array_index(table->rows, struct row, *first - 1);

	if (row->key == wanted->key && row->ip == wanted->ip)
		return *first - 1;
	return pair_table_intern_as(&table->later_rows, later_key(wanted), wanted->ip, table->rows->len);
}

static inline __attribute__((always_inline)) uint32_t add_row(struct row_table *table, const struct row *row)
{
	uint32_t index = find_row(table, row);

	if (G_UNLIKELY(index == table->rows->len)) {
		g_array_append_vals(table->rows, row, 1);
	} else {
		g_array_index(table->rows, struct row, index).samples += row->samples;
		g_array_index(table->rows, struct row, index).period += row->period;
	}
	return index;
}

uint32_t row_table_add(struct row_table *table, const struct row *row)
{
	return add_row(table, row);
}

void row_table_queue_stack(struct row_table *table, struct queued_row *queued, const struct stream_item *item)
{
	size_t end = table->frames_used + item->depth;

	if (G_UNLIKELY(end > table->frames->len)) {
		g_array_set_size(table->frames, 2 * end);
		g_array_set_size(table->frame_ids, 2 * end + ROW_BATCH_SIZE);
	}

	struct located *frames = &g_array_index(table->frames, struct located, table->frames_used);

	for (uint32_t i = 0; i < item->depth; i++) {
		located_copy(&frames[i], &item->stack[i]);
		locations_prefetch(table->locations, &item->stack[i]);
	}
	queued->depth = item->depth;
	queued->cut = item->cut;
	table->frames_used = end;
}

static void intern_queued_locations(struct row_table *table, struct queued_row *end)
{
	const struct located *frame = (const struct located *)table->frames->data;
	location_id *id = (location_id *)table->frame_ids->data;

	for (struct queued_row *queued = table->queue; queued < end; queued++) {
		queued->row.ip = locations_intern(table->locations, &queued->ip);
		if (!queued->depth)
			continue;
		for (uint32_t left = queued->depth; left; left--)
			*id++ = locations_intern(table->locations, frame++);
		*id++ = queued->cut;
	}
}

static size_t stack_size(const struct queued_row *queued)
{
	return (queued->depth + 1) * sizeof(location_id);
}

static void intern_queued_stacks(struct row_table *table, struct queued_row *end)
{
	const char *ids = table->frame_ids->data;

	for (struct queued_row *queued = table->queue; queued < end; queued++) {
		if (!queued->depth)
			continue;
		queued->stack_hash = sequence_hash(ids, stack_size(queued));
		sequence_table_prefetch(&table->stacks, queued->stack_hash);
		ids += stack_size(queued);
	}
	for (const struct queued_row *queued = table->queue; queued < end; queued++)
		if (queued->depth)
			sequence_table_prefetch_entry(&table->stacks, queued->stack_hash, false);
	for (const struct queued_row *queued = table->queue; queued < end; queued++)
		if (queued->depth)
			sequence_table_prefetch_entry(&table->stacks, queued->stack_hash, true);
	ids = table->frame_ids->data;
	for (struct queued_row *queued = table->queue; queued < end; queued++) {
		if (!queued->depth)
			continue;
		queued->row.stack =
			sequence_table_intern_hashed(&table->stacks, ids, stack_size(queued), queued->stack_hash);
		ids += stack_size(queued);
	}
}

void row_table_flush(struct row_table *table)
{
	struct queued_row *end = table->queue + table->queued;

	intern_queued_locations(table, end);
	if (table->frames_used)
		intern_queued_stacks(table, end);
	for (const struct queued_row *queued = table->queue; queued < end; queued++)
		prefetch(&g_array_index(table->rows, struct row, MAX(*first_row_of(table, &queued->row), 1) - 1));
	if (table->later_rows.count > table->rows->len / 8)
		for (const struct queued_row *queued = table->queue; queued < end; queued++)
			pair_table_prefetch(&table->later_rows, later_key(&queued->row), queued->row.ip);
	for (const struct queued_row *queued = table->queue; queued < end; queued++) {
		uint32_t index = add_row(table, &queued->row);

		if (G_UNLIKELY(table->timeline))
			g_array_append_vals(table->timeline,
					    &(struct moment){ queued->time, queued->row.period, index }, 1);
	}
	table->queued = table->frames_used = 0;
}
