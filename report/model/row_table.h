/*
 * The distinct stacks and rows of a profile, and the way samples get into them.
 *
 * Samples are queued and added in batches. The tables are far larger than the CPU's caches, and the lookups of a batch
 * can wait for memory side by side.
 */
#pragma once

#include "report/model/profile.h"

#define ROW_BATCH_SIZE 128
#define ROW_BATCH_FRAMES 512 /* a batch ends with the stack that passes this */

struct queued_row {
	struct row row; /* its ip and stack get their ids when the batch is added */
	struct located ip;
	uint64_t time;
	uint32_t depth; /* of its stack, whose frames follow those of the row before */
	enum cut_cause cut;
	uint32_t stack_hash;
};

struct row_table {
	struct locations *locations;
	GArray *rows, *timeline;      /* the profile's; no timeline if it keeps none */
	struct sequence_table stacks; /* each is its frames, then its cause of being cut */
	/* Most stacks, and most ips without one, make one row. Only their further rows need a hash table. */
	GArray *first_rows[2]; /* uint32_t, the row plus one: by ip, and by stack */
	bool keys_vary_most;   /* as tracepoints have many texts at one ip; then by key instead of ip */
	struct pair_table later_rows;
	struct queued_row queue[ROW_BATCH_SIZE];
	size_t queued;
	GArray *frames;	   /* struct located */
	GArray *frame_ids; /* location_id; each stack is followed by its cause of being cut */
	size_t frames_used;
};

void row_table_init(struct row_table *table, struct locations *locations, GArray *rows, GArray *timeline);
void row_table_deinit(struct row_table *table);

/** Free what only adding needs. */
void row_table_seal(struct row_table *table);

/** Add a row whose stack is in the table already, at once. Returns its index. */
uint32_t row_table_add(struct row_table *table, const struct row *row);
stack_id row_table_intern_stack(struct row_table *table, const location_id *frames_and_cut, size_t count);

void row_table_flush(struct row_table *table);
void row_table_queue_stack(struct row_table *table, struct queued_row *queued, const struct stream_item *item);

/** The next place in the queue, for a row at @ip without a stack. The caller fills in the rest. */
static inline struct queued_row *row_table_queue(struct row_table *table, const struct located *ip)
{
	if (G_UNLIKELY(table->queued == ROW_BATCH_SIZE || table->frames_used >= ROW_BATCH_FRAMES))
		row_table_flush(table);

	struct queued_row *queued = &table->queue[table->queued++];

	located_copy(&queued->ip, ip);
	queued->depth = 0;
	locations_prefetch(table->locations, ip);
	return queued;
}

struct stack row_table_stack(const struct row_table *table, stack_id id);
