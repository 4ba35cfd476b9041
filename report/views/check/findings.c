#include "report/views/check/findings.h"

#include "report/views/check/frame_pointers.h"

#define DISTORTING_LOSS_PERCENT 1
#define DISTORTING_PERCENT 5
#define PICKED_SAMPLES 1000

enum name_verdict {
	NAME_NOT_ASKED,
	NAME_GOOD,
	NAME_UNVERIFIED,
	NAME_LACKING,
	NAME_HIDDEN
};

/* Each section of a module is an object, and they share one interned name. */
static const void *identity_of(const struct culprit *culprit)
{
	return culprit->object->kind == OBJECT_MODULE ? (const void *)culprit->object->name : culprit->object;
}

static guint hash_culprit(const void *culprit)
{
	return g_direct_hash(identity_of(culprit));
}

static gboolean culprits_equal(const void *left, const void *right)
{
	const struct culprit *a = left, *b = right;

	return identity_of(a) == identity_of(b) && a->cut == b->cut;
}

struct findings *findings_create(struct inputs *inputs, const struct locations *locations)
{
	struct findings *findings = g_new0(struct findings, 1);

	findings->inputs = inputs;
	findings->locations = locations;
	findings->judge = frame_pointer_judge_create(inputs, locations);
	findings->namings = g_new0(uint8_t, locations_count(locations));
	for (size_t kind = 0; kind < FINDING_KIND_COUNT; kind++)
		findings->of[kind].culprits = g_hash_table_new_full(hash_culprit, culprits_equal, g_free, NULL);
	return findings;
}

void findings_destroy(struct findings *findings)
{
	if (!findings)
		return;
	for (size_t kind = 0; kind < FINDING_KIND_COUNT; kind++)
		g_hash_table_destroy(findings->of[kind].culprits);
	g_free(findings->namings);
	pair_table_deinit(&findings->ran_in);
	frame_pointer_judge_destroy(findings->judge);
	g_free(findings);
}

static void blame(struct finding *finding, const struct object *object, enum cut_cause cut, uint64_t weight)
{
	struct culprit wanted = { object, cut };
	struct culprit *culprit = g_hash_table_lookup(finding->culprits, &wanted);

	if (!culprit) {
		culprit = g_memdup2(&wanted, sizeof(wanted));
		g_hash_table_add(finding->culprits, culprit);
	}
	culprit->weight += weight;
	finding->weight += weight;
}

static enum name_verdict judge_name(struct symbolizer *symbolizer, const struct located *located)
{
	struct frame frames[FRAMES_MAX];
	bool named = symbolizer_lookup(symbolizer, located_location(located), DETAIL_FUNCTION, frames);
	enum naming_state state = symbolizer_naming(symbolizer, located->object).state;

	if (named)
		return state == NAMING_UNVERIFIED ? NAME_UNVERIFIED : NAME_GOOD;
	return state == NAMING_HIDDEN ? NAME_HIDDEN : NAME_LACKING;
}

static void examine_name(struct findings *findings, const struct specimen *specimen)
{
	const struct located *located = locations_at(findings->locations, specimen->ip);
	uint8_t *verdict = &findings->namings[specimen->ip];
	enum finding_kind kind = located->object->kind == OBJECT_JIT ? FINDING_UNNAMED_JIT : FINDING_UNNAMED;

	if (findings->skips_kernel_names && object_is_kernels(located->object))
		return;
	if (*verdict == NAME_NOT_ASKED)
		*verdict = judge_name(findings->inputs->symbolizer, located);
	if (*verdict == NAME_HIDDEN)
		kind = FINDING_HIDDEN_KERNEL;
	else if (*verdict == NAME_UNVERIFIED)
		kind = FINDING_UNVERIFIED;
	if (*verdict != NAME_GOOD)
		blame(&findings->of[kind], located->object, CUT_NONE, specimen->weight);
}

void findings_examine(struct findings *findings, const struct specimen *specimen)
{
	static const enum finding_kind kinds[] = { FINDING_HIDDEN_KERNEL, FINDING_UNNAMED_JIT, FINDING_UNNAMED,
						   FINDING_CUT, FINDING_UNVERIFIED };
	const struct stack *stack = &specimen->stack;

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		findings->of[kinds[i]].total += specimen->weight;
	if (specimen->attr->sample_type & PERF_SAMPLE_IP)
		examine_name(findings, specimen);
	if (stack->cut != CUT_NONE) {
		location_id last = stack->depth ? stack->frames[stack->depth - 1] : specimen->ip;

		blame(&findings->of[FINDING_CUT], locations_at(findings->locations, last)->object, stack->cut,
		      specimen->weight);
	}
}

/* A recorder that unwinds leaves the size of the dumps in the event. */
static bool has_frame_pointer_chains(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_user && !attr->sample_stack_user &&
	       !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

void findings_examine_chain(struct findings *findings, const struct specimen *specimen)
{
	struct finding *finding = &findings->of[FINDING_NO_FRAME_POINTERS];
	const struct object *object;

	finding->total += specimen->weight;
	if (has_frame_pointer_chains(specimen->attr) && (object = find_chain_breaker(findings->judge, specimen->stack)))
		blame(finding, object, CUT_NONE, specimen->weight);
}

/* While a thread runs. 0 if the event does not come at even steps of time. */
static double samples_per_ns(const struct perf_event_attr *attr)
{
	if (attr && attr->freq)
		return attr->sample_freq / 1e9;
	return attr && attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK
		       ? 1.0 / attr->sample_period
		       : 0;
}

/* The samples that would have been taken while the kernel held the event back. */
static uint64_t estimate_throttled(const struct extent *extent)
{
	const struct losses *losses = extent->losses;
	double per_ns = samples_per_ns(extent->attr);

	if (!(per_ns > 0) && extent->duration_ns)
		per_ns = (double)losses->samples / extent->duration_ns;
	return MAX(losses->throttles, (uint64_t)MIN(losses->throttled_ns * per_ns, 1e18));
}

/* Waits are measured, not sampled. Few samples do no harm where even all of them would be little running time. */
static bool is_nearly_all_waiting(const struct findings *findings, const struct extent *extent)
{
	return findings->inputs->opts->wall &&
	       100.0 * extent->samples < DISTORTING_PERCENT * samples_per_ns(extent->attr) * extent->period;
}

void findings_count_losses(struct findings *findings, const struct extent *extent)
{
	const struct losses *losses = extent->losses;
	uint64_t lost = MIN(losses_total(losses), UINT64_MAX / 2);
	uint64_t throttled = estimate_throttled(extent);

	findings->samples = extent->samples;
	findings->of[FINDING_FEW_SAMPLES].total = 1;
	findings->of[FINDING_FEW_SAMPLES].weight =
		extent->samples < (extent->attr && !is_nearly_all_waiting(findings, extent) ? ENOUGH_SAMPLES : 1);
	findings->of[FINDING_LOST].weight = lost;
	findings->of[FINDING_LOST].total = losses->samples + lost;
	findings->of[FINDING_THROTTLED].weight = throttled;
	findings->of[FINDING_THROTTLED].total = losses->samples + throttled;
}

static struct extent extent_of(const struct profile *profile)
{
	struct extent extent = { &profile->losses, .duration_ns = profile->last_time - profile->first_time };

	for (size_t i = 0; i < profile->events->len; i++) {
		const struct profile_event *event = &g_array_index(profile->events, struct profile_event, i);

		extent.samples += event->samples;
		extent.period += event->period;
		if (!extent.attr && event->samples && event_is_sampled(&event->attr))
			extent.attr = &event->attr;
	}
	return extent;
}

struct findings *findings_of_profile(const struct profile *profile, bool exact)
{
	struct findings *findings = findings_create(profile->inputs, profile->locations);
	struct extent extent = extent_of(profile);
	uint64_t stride = extent.samples / PICKED_SAMPLES + 1, pending = stride / 2;

	findings->skips_kernel_names = profile->opts.nameless_kernel;
	findings_count_losses(findings, &extent);
	/* All else is about names and stacks. */
	for (size_t i = 0; !profile->opts.nameless && i < profile->rows->len; i++) {
		const struct row *row = &g_array_index(profile->rows, struct row, i);
		struct specimen specimen;

		pending += row->samples;
		if (!exact && pending < stride)
			continue;
		specimen = (struct specimen){ &g_array_index(profile->events, struct profile_event, row->event).attr,
					      row->ip, profile_stack(profile, row->stack), row->samples };
		if (exact) {
			uint32_t object = locations_at(profile->locations, row->ip)->object->id;

			findings_examine(findings, &specimen);
			pair_table_intern(&findings->ran_in, profile_value(profile, row, COLUMN_PID), object);
		}
		if (pending < stride)
			continue;
		specimen.weight = pending / stride;
		pending %= stride;
		findings_examine_chain(findings, &specimen);
		if (!exact)
			findings_examine(findings, &specimen);
	}
	return findings;
}

bool findings_distort(const struct findings *findings, enum finding_kind kind)
{
	const struct finding *finding = &findings->of[kind];

	return kind != FINDING_UNVERIFIED &&
	       finding_percent(finding, finding->weight) >=
		       (kind == FINDING_LOST ? DISTORTING_LOSS_PERCENT : DISTORTING_PERCENT);
}

static int compare_culprits(const void *left, const void *right)
{
	const struct culprit *a = *(void *const *)left, *b = *(void *const *)right;

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return strcmp(a->object->name, b->object->name) ?: (int)a->cut - (int)b->cut;
}

GPtrArray *finding_culprits(const struct finding *finding)
{
	GPtrArray *culprits = g_ptr_array_new();
	GHashTableIter iterator;
	void *culprit;

	g_hash_table_iter_init(&iterator, finding->culprits);
	while (g_hash_table_iter_next(&iterator, &culprit, NULL))
		g_ptr_array_add(culprits, culprit);
	g_ptr_array_sort(culprits, compare_culprits);
	return culprits;
}
