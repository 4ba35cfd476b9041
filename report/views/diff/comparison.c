#include "report/views/diff/comparison.h"

#include "report/views/check/findings.h"

static struct estimates estimate_both(struct side_weights old, struct side_weights new, size_t index)
{
	return (struct estimates){ estimate_runs(&old.weights[old.runs * index], old.runs),
				   estimate_runs(&new.weights[new.runs *index], new.runs) };
}

static double samples_of(const struct change *change)
{
	return change->in.old.samples + change->in.new.samples;
}

static int compare_changes(gconstpointer left, gconstpointer right)
{
	double a = fabs(change_period(left)), b = fabs(change_period(right));

	if (a == b) {
		a = ((const struct change *)left)->in.new.period;
		b = ((const struct change *)right)->in.new.period;
	}
	return (a < b) - (a > b);
}

struct comparison *comparison_create(struct side_weights old, struct side_weights new, const bool *in_kernel,
				     size_t functions)
{
	struct comparison *comparison = g_new0(struct comparison, 1);
	struct change *total = &comparison->total;
	double samples = 0;

	total->in = estimate_both(old, new, functions);
	total->noise = noise_of(&total->in, &total->in, 1, false);
	comparison->changes = g_array_new(FALSE, FALSE, sizeof(struct change));
	for (uint32_t function = 0; function < functions; function++) {
		struct change change = { function, estimate_both(old, new, function) };

		samples += samples_of(&change);
		if (samples_of(&change) > 0)
			g_array_append_val(comparison->changes, change);
	}
	for (size_t i = 0; i < comparison->changes->len; i++) {
		struct change *change = &g_array_index(comparison->changes, struct change, i);

		change->noise =
			noise_of(&change->in, &total->in, samples_of(change) / samples, in_kernel[change->function]);
	}
	g_array_sort(comparison->changes, compare_changes);
	return comparison;
}

void comparison_destroy(struct comparison *comparison)
{
	if (!comparison)
		return;
	g_array_unref(comparison->changes);
	g_free(comparison);
}

double comparison_percent(const struct comparison *comparison, double period)
{
	const struct change *total = &comparison->total;
	double whole = total->in.old.period > 0 ? total->in.old.period : total->in.new.period;

	return whole > 0 ? 100 * period / whole : 0;
}

static bool is_regression(const struct comparison *comparison, const struct change *change, double limit_percent)
{
	return change_is_significant(change) && comparison_percent(comparison, change_period(change)) > limit_percent;
}

static const struct change *find_regression(const struct comparison *comparison, double limit_percent)
{
	if (is_regression(comparison, &comparison->total, limit_percent))
		return &comparison->total;
	for (size_t i = 0; i < comparison->changes->len; i++)
		if (is_regression(comparison, &g_array_index(comparison->changes, struct change, i), limit_percent))
			return &g_array_index(comparison->changes, struct change, i);
	return NULL;
}

struct judgement comparison_judge(const struct comparison *comparison, double limit_percent)
{
	const struct change *total = &comparison->total;
	double samples = round(fmin(total->in.old.samples * (double)total->in.old.runs,
				    total->in.new.samples *(double)total->in.new.runs));
	/* With this many, the standard error that sampling gives the total's change is the limit. */
	double to_resolve = limit_percent > 0 ? ceil(2e4 / (limit_percent * limit_percent)) : 0;
	struct judgement judgement = { .samples_needed = fmax(ENOUGH_SAMPLES, to_resolve) };

	if (samples >= ENOUGH_SAMPLES)
		judgement.regression = find_regression(comparison, limit_percent);
	if (judgement.regression)
		judgement.outcome = OUTCOME_REGRESSION;
	else if (samples < judgement.samples_needed)
		judgement.outcome = OUTCOME_TOO_FEW_SAMPLES;
	return judgement;
}
