/* Binary search for a boundary, which bsearch() cannot find. */
#pragma once

#include <stddef.h>

/**
 * How many of @count items come before the first for which @condition, an expression in @index, is false. It must be
 * false for all that follow.
 */
#define COUNT_LEADING(index, count, condition)                                                                         \
	({                                                                                                             \
		size_t low_ = 0, high_ = (count);                                                                      \
		while (low_ < high_) {                                                                                 \
			size_t index = low_ + (high_ - low_) / 2;                                                      \
			if (condition)                                                                                 \
				low_ = (index) + 1;                                                                    \
			else                                                                                           \
				high_ = (index);                                                                       \
		}                                                                                                      \
		low_;                                                                                                  \
	})
