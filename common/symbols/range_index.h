/* Address ranges that may nest or overlap, each with a number. Add them all, finish, then look up. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NO_RANGE UINT32_MAX

/** All zero is empty. */
struct range_index {
	GArray *ranges;
};

void range_index_add(struct range_index *index, uint64_t start, uint64_t end, uint32_t value);
void range_index_finish(struct range_index *index);
void range_index_deinit(struct range_index *index);

/** The highest value among the ranges that hold @address, or NO_RANGE. */
uint32_t range_index_find(const struct range_index *index, uint64_t address);
