/*
 * How large a change between two sets of runs can be by chance.
 *
 * Sampling makes each count a Poisson variable, and runs of one build differ for reasons of their own. The second
 * part is measured where there are enough runs, and assumed where there are not.
 */
#pragma once

#include "report/model/stream.h"

struct estimate {
	size_t runs;
	double samples, period;	  /* of the mean run */
	double run_variance;	  /* of the period, between the runs; 0 for one run */
	double sampling_variance; /* the part of it that sampling alone would give */
};

struct estimate estimate_runs(const struct weight *runs, size_t count);

/** Something in the old runs and in the new. */
struct estimates {
	struct estimate old, new;
};

/**
 * The growth of the period of @part that is no more than chance. With nothing changed, it is exceeded in 2 of 1,000
 * comparisons, times @share. So if the shares of the functions add up to 1, it does not matter how many they are.
 * A part that @is_erratic may account for all that runs are assumed to differ by, however small it is.
 */
double noise_of(const struct estimates *part, const struct estimates *total, double share, bool is_erratic);
