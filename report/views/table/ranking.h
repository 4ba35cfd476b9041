/* The order of a histogram's entries. */
#pragma once

#include "report/views/table/histogram.h"

/** By the leading columns' weights, heaviest first, then by the keys. A table with a time column goes by time first. */
void histogram_rank(struct histogram *histogram);
