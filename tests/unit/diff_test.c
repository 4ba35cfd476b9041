#include "report/stacks/stable_name.h"
#include "report/views/diff/comparison.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define FUNCTIONS 40
#define RUNS_MAX 5
#define PERIOD 250000
#define TRIALS 1000

/* A program whose functions have Zipf's shares, on a machine whose speed varies from run to run. */
struct scenario {
	double samples, deviation;
	size_t runs;
	double limit_percent;
	double slowdown, first_function_slowdown; /* of the new side */
	double kernel_burst; /* the share that the last function, the kernel's, gains in every other run */
};

static double draw_normal(GRand *random)
{
	double radius = sqrt(-2 * log(1 - g_rand_double(random)));

	return radius * cos(2 * G_PI * g_rand_double(random));
}

static uint64_t draw_poisson(GRand *random, double mean)
{
	uint64_t count = 0;

	if (mean > 30)
		return (uint64_t)fmax(0, round(mean + sqrt(mean) * draw_normal(random)));
	while ((mean += log(1 - g_rand_double(random))) > 0)
		count++;
	return count;
}

static void draw_side(GRand *random, const struct scenario *scenario, bool is_new, struct weight *weights)
{
	double harmonic = 0;

	for (size_t function = 0; function < FUNCTIONS; function++)
		harmonic += 1.0 / (double)(function + 1);
	for (size_t run = 0; run < scenario->runs; run++) {
		double speed = exp(scenario->deviation * draw_normal(random)) * (1 + is_new * scenario->slowdown);
		struct weight *total = &weights[FUNCTIONS * scenario->runs + run];

		*total = (struct weight){ 0 };
		for (size_t function = 0; function < FUNCTIONS; function++) {
			double own = 1 + (is_new && function == 0) * scenario->first_function_slowdown;
			bool bursts = function == FUNCTIONS - 1 && scenario->kernel_burst > 0 && g_rand_boolean(random);
			double share = own / harmonic / (double)(function + 1) + bursts * scenario->kernel_burst;
			uint64_t samples = draw_poisson(random, scenario->samples * speed * share);

			weights[function * scenario->runs + run] = (struct weight){ samples, samples * PERIOD };
			weight_add(total, weights[function * scenario->runs + run]);
		}
	}
}

static unsigned count_verdicts(struct scenario scenario, enum outcome outcome)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct weight old_weights[(FUNCTIONS + 1) * RUNS_MAX], new_weights[(FUNCTIONS + 1) * RUNS_MAX];
	struct side_weights old = { old_weights, scenario.runs }, new = { new_weights, scenario.runs };
	const bool in_kernel[FUNCTIONS] = { [FUNCTIONS - 1] = true };
	unsigned count = 0;

	for (unsigned trial = 0; trial < TRIALS; trial++) {
		draw_side(random, &scenario, false, old_weights);
		draw_side(random, &scenario, true, new_weights);

		OWNED(comparison) comparison = comparison_create(old, new, in_kernel, FUNCTIONS);

		count += comparison_judge(comparison, scenario.limit_percent).outcome == outcome;
	}
	return count;
}

/* A limit of 0 is the hardest case: only the noise stands between the builds and a false alarm. */
static void identical_builds_pass_99_times_in_100(G_GNUC_UNUSED void **state)
{
	static const struct scenario scenarios[] = {
		{ 200, 0, 1 },	   { 4000, 0.03, 1 }, { 400000, 0.03, 1 },
		{ 4000, 0.03, 2 }, { 4000, 0.15, 3 }, { 400000, 0.1, 3 },
		{ 200, 0, 5 },	   { 4000, 0.3, 5 },  { 2000, 0.01, 1, .kernel_burst = 0.07 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++)
		assert_in_range(count_verdicts(scenarios[i], OUTCOME_PASS), TRIALS * 99 / 100, TRIALS);
}

static void slowdowns_are_caught(G_GNUC_UNUSED void **state)
{
	static const struct scenario scenarios[] = {
		{ 4000, 0.01, 1, 10, .slowdown = 0.25 },
		{ 4000, 0.01, 1, 5, .first_function_slowdown = 0.5 },
		{ 40000, 0.005, 5, 2, .slowdown = 0.04 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++)
		assert_in_range(count_verdicts(scenarios[i], OUTCOME_REGRESSION), TRIALS * 95 / 100, TRIALS);
}

static void speedups_and_slowdowns_under_the_limit_pass(G_GNUC_UNUSED void **state)
{
	assert_int_equal(count_verdicts((struct scenario){ 4000, 0.01, 1, 5, .slowdown = -0.5 }, OUTCOME_PASS), TRIALS);
	assert_int_equal(count_verdicts((struct scenario){ 4000, 0.01, 1, 50, .slowdown = 0.3 }, OUTCOME_PASS), TRIALS);
}

static void too_few_samples_give_no_verdict(G_GNUC_UNUSED void **state)
{
	assert_int_equal(count_verdicts((struct scenario){ 40, 0, 1, 50, .slowdown = 9 }, OUTCOME_TOO_FEW_SAMPLES),
			 TRIALS);
	assert_in_range(count_verdicts((struct scenario){ 1000, 0, 1, 1 }, OUTCOME_TOO_FEW_SAMPLES), TRIALS * 99 / 100,
			TRIALS);
}

static void names_lose_only_what_compilers_add(G_GNUC_UNUSED void **state)
{
	static const char *const names[][2] = {
		{ "parse.isra.0", "parse" },
		{ "parse.constprop.12.isra.3.cold", "parse" },
		{ "parse.llvm.8812345678901234567", "parse" },
		{ "parse.part.0.lto_priv.1", "parse" },
		{ "ns::parse(int) [clone .isra.0] [clone .cold]", "ns::parse(int)" },
		{ "ns::parse(int) (.llvm.123)", "ns::parse(int)" },
		{ "app::parse::h0123456789abcdef", "app::parse" },
		{ "app::parse::h0123456789abcdef.llvm.42", "app::parse" },
		{ "_ZN3app5parse17h0123456789abcdefE", "_ZN3app5parseE" },
		{ "app[1a2b3c4d5e6f7081]::parse", "app::parse" },
		{ "sort.partition", "sort.partition" },
		{ "main.part.func1", "main.part.func1" },
		{ "maps.clone", "maps.clone" },
		{ "map::hash", "map::hash" },
		{ "array<int[16]>::at", "array<int[16]>::at" },
	};
	g_autoptr(GString) scratch = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		assert_string_equal(stable_name(scratch, names[i][0]), names[i][1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(identical_builds_pass_99_times_in_100),
		cmocka_unit_test(slowdowns_are_caught),
		cmocka_unit_test(speedups_and_slowdowns_under_the_limit_pass),
		cmocka_unit_test(too_few_samples_give_no_verdict),
		cmocka_unit_test(names_lose_only_what_compilers_add),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
