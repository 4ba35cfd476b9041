/* The order of a histogram's entries. */
#pragma once

#include "report/views/table/histogram.h"

/** By the layout's ranking: weights heaviest first, and keys rising. */
void histogram_rank(struct histogram *histogram);
