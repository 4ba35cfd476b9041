/*
 * Puts records in time order by merging their runs of rising time, without copying them.
 *
 * Records come in rounds, each one pass over all rings. Adjacent rounds overlap in time; the promise is only that
 * nothing in round N+2 is older than the newest record of round N:
 *
 *	round 1   |--------|            the end of round 2 releases everything up to here
 *	round 2        |---:-----|      the end of round 3 releases everything up to here
 *	round 3            : |---:---|
 *
 * Equal times keep the order of arrival. A record without a time leaves at once, ahead of all that wait.
 */
#pragma once

#include "format/stretch.h"

struct order;

/** @header tells where records keep their time, and must outlive the queue. */
struct order *order_create(const struct header *header);
void order_destroy(struct order *order);
DEFINE_OWNED(order)

/**
 * Let samples pass one another, though never a record of another type. One ring's samples then leave in long runs,
 * which is much faster for a caller that only adds them up. The order still depends on nothing but the input.
 */
void order_relax(struct order *order);

/**
 * Queue a block of whole records, each of which record_view() accepts. The queue takes the reference, and drops it
 * after the block's last record has left. Returns how many bytes were queued: it stops at a record that is not whole.
 */
size_t order_push(struct order *order, GBytes *block);

/** Part of a block, and where it came from. */
struct window {
	GBytes *owner;
	const uint8_t *at;
	size_t left;
	uint64_t offset; /* of `at` in its file; if `inflated`, of the compressed record that it came from */
	bool inflated;
};

static inline void window_skip(struct window *window, size_t size)
{
	window->at += size;
	window->left -= size;
	window->offset += window->inflated ? 0 : size;
}

/** Like order_push(), but it takes a reference of its own, stops at a tool's record too, and moves @window on. */
void order_push_window(struct order *order, struct window *window);

void order_end_round(struct order *order);

/** Release everything that is queued, as at the end of the input. */
void order_flush(struct order *order);

/** The oldest released record, or NULL if none is ready. It is valid until the next call on the queue. */
const struct record *order_pop(struct order *order);

/** It follows the queue. Where stretch_advance() succeeds on it, it has done what order_pop() would. */
const struct stretch *order_stretch(const struct order *order);
