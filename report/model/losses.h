/* What a recording lacks, counted while it is read. */
#pragma once

#include "format/chain.h"
#include "format/record.h"

struct losses {
	uint64_t samples; /* that it has, before any filter */
	uint64_t lost_records, lost_samples;
	uint64_t throttles, throttled_ns;
};

/** A recorder counts its drops as they happen, and those of them that were samples again at the end. */
static inline uint64_t losses_total(const struct losses *losses)
{
	return MAX(losses->lost_records, losses->lost_samples);
}

void losses_add(struct losses *total, const struct losses *more);

/** Counts the losses of one recording. All zero is the start. */
struct loss_counter {
	struct losses losses;
	struct id_map throttled_since; /* stream id -> uint64_t time */
};

void loss_counter_deinit(struct loss_counter *counter);

/** Takes records of any type. */
void loss_counter_apply(struct loss_counter *counter, const struct record *record);
