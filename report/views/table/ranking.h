/* The order of a histogram's entries. */
#pragma once

#include "report/views/table/histogram.h"

/** Column by column: weights heaviest first, and keys rising. */
void histogram_rank(struct histogram *histogram);
