#include "report/views/diff/noise.h"

#include <math.h>

#define FALSE_ALARM_CHANCE 0.002
/* With fewer degrees of freedom than three runs a side give, runs are taken to deviate by at least this much. */
#define ENOUGH_FREEDOM 4.0
#define ASSUMED_DEVIATION 0.03

struct estimate estimate_runs(const struct weight *runs, size_t count)
{
	struct estimate estimate = { .runs = count };

	for (size_t i = 0; i < count; i++) {
		estimate.samples += (double)runs[i].samples / (double)count;
		estimate.period += (double)runs[i].period / (double)count;
	}
	for (size_t i = 0; count > 1 && i < count; i++)
		estimate.run_variance += pow((double)runs[i].period - estimate.period, 2) / (double)(count - 1);
	if (estimate.samples > 0)
		estimate.sampling_variance = estimate.period * estimate.period / estimate.samples;
	return estimate;
}

/* What a standard normal variable exceeds with @chance: Abramowitz and Stegun 26.2.22, within 0.003. */
static double normal_quantile(double chance)
{
	double root = sqrt(-2 * log(chance));

	return root - (2.30753 + 0.27061 * root) / (1 + 0.99229 * root + 0.04481 * root * root);
}

/* Wallace's upper bound on the quantile of Student's t that goes with the normal quantile @z. */
static double student_quantile(double z, double freedom)
{
	return sqrt(freedom * expm1(z * z / (freedom - 0.5)));
}

/* The variance between runs that sampling does not explain, summed over the side's degrees of freedom. */
static double excess_squares(const struct estimate *side)
{
	return (side->run_variance - side->sampling_variance) * (double)(side->runs - 1);
}

static double freedom_of(const struct estimates *estimates)
{
	return (double)(estimates->old.runs + estimates->new.runs - 2);
}

/* If nothing changed, both sides estimate one value. That also covers a side that saw no sample. */
static double pool(const struct estimates *estimates, double old_value, double new_value)
{
	return (old_value * (double)estimates->old.runs + new_value * (double)estimates->new.runs) /
	       (freedom_of(estimates) + 2);
}

/* The bound at @z on how far one run strays for reasons other than sampling. */
static double run_noise(const struct estimates *estimates, double z)
{
	double freedom = freedom_of(estimates);
	double squares = fmax(0, excess_squares(&estimates->old) + excess_squares(&estimates->new));

	return freedom > 0 ? student_quantile(z, fmax(freedom, ENOUGH_FREEDOM)) * sqrt(squares / freedom) : 0;
}

/* The same for the machine's speed, as a fraction. The total shows it best, and every function feels it. */
static double speed_noise(const struct estimates *total)
{
	double z = normal_quantile(FALSE_ALARM_CHANCE);
	double measured = run_noise(total, z) / fmax(1, pool(total, total->old.period, total->new.period));

	return freedom_of(total) < ENOUGH_FREEDOM ? fmax(measured, z * ASSUMED_DEVIATION) : measured;
}

double noise_of(const struct estimates *part, const struct estimates *total, double share, bool is_erratic)
{
	const struct estimates *scale = is_erratic && freedom_of(total) < ENOUGH_FREEDOM ? total : part;
	double z = normal_quantile(FALSE_ALARM_CHANCE * share);
	double sampling = z * sqrt(pool(part, part->old.sampling_variance, part->new.sampling_variance));
	double runs = fmax(run_noise(part, z), speed_noise(total) * pool(scale, scale->old.period, scale->new.period));

	return hypot(sampling, runs) * sqrt(1.0 / (double)part->old.runs + 1.0 / (double)part->new.runs);
}
