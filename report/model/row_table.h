/*
 * The distinct stacks and rows of a profile, and the way samples get into them.
 *
 * Samples are queued and added in batches. The tables are far larger than the CPU's caches, and the lookups of a batch
 * can wait for memory side by side.
 */
#pragma once

#include "report/model/profile.h"

#define ROW_BATCH_SIZE 128

struct queued_row {
	struct row row;
	uint64_t time;
	uint32_t stack_start, stack_size, stack_hash; /* in the queue's frames; the size is 0 without a stack */
};

struct row_table {
	GArray *rows, *timeline;      /* the profile's; no timeline if it keeps none */
	struct sequence_table stacks; /* each is its frames, then its cause of being cut */
	/* Most stacks, and most ips without one, make one row. Only their further rows need a hash table. */
	GArray *first_rows[2]; /* uint32_t, the row plus one: by ip, and by stack */
	struct pair_table later_rows;
	GArray *later_row_ids;
	struct queued_row queue[ROW_BATCH_SIZE];
	size_t queued;
	GArray *frames; /* location_id */
	size_t frames_used;
};

void row_table_init(struct row_table *table, GArray *rows, GArray *timeline);
void row_table_deinit(struct row_table *table);

/** Free what only adding needs. */
void row_table_seal(struct row_table *table);

/** Add a row whose stack is in the table already, at once. Returns its index. */
uint32_t row_table_add(struct row_table *table, const struct row *row);
stack_id row_table_intern_stack(struct row_table *table, const location_id *frames_and_cut, size_t count);

void row_table_flush(struct row_table *table);
void row_table_queue_stack(struct row_table *table, struct queued_row *queued, struct stack stack);

/** The next place in the queue, without a stack. The caller fills in the rest. */
static inline struct queued_row *row_table_queue(struct row_table *table)
{
	if (G_UNLIKELY(table->queued == ROW_BATCH_SIZE))
		row_table_flush(table);
	table->queue[table->queued].stack_size = 0;
	return &table->queue[table->queued++];
}

struct stack row_table_stack(const struct row_table *table, stack_id id);
