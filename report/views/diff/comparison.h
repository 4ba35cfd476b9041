/* Two sets of runs compared function by function, and the verdict on the difference. */
#pragma once

#include "format/scope.h"
#include "report/views/diff/noise.h"

#include <math.h>
#include <stdbool.h>

struct change {
	uint32_t function; /* its index among the weights */
	struct estimates in;
	double noise; /* as a period */
};

/** The weights of one side: one for each run of each function in turn, and then the total of each run. */
struct side_weights {
	const struct weight *weights;
	size_t runs;
};

struct comparison {
	struct change total;
	GArray *changes; /* struct change, the largest first; none for a function without samples */
};

/** @in_kernel is by function. What the kernel does for a program depends on the state of memory and of the caches. */
struct comparison *comparison_create(struct side_weights old, struct side_weights new, const bool *in_kernel,
				     size_t functions);
void comparison_destroy(struct comparison *comparison);
DEFINE_OWNED(comparison)

static inline double change_period(const struct change *change)
{
	return change->in.new.period - change->in.old.period;
}

static inline bool change_is_significant(const struct change *change)
{
	return fabs(change_period(change)) > change->noise;
}

/** @period as a percentage of the old total, or of the new one if the old is empty. */
double comparison_percent(const struct comparison *comparison, double period);

enum outcome {
	OUTCOME_PASS,
	OUTCOME_REGRESSION,
	OUTCOME_TOO_FEW_SAMPLES
};

struct judgement {
	enum outcome outcome;
	const struct change *regression; /* the total, or else the function that grew most */
	double samples_needed;		 /* on each side, over all its runs */
};

/** It is a regression if the total or a function grew beyond its noise, and by more than @limit_percent. */
struct judgement comparison_judge(const struct comparison *comparison, double limit_percent);
