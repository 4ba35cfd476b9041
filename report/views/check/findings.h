/* What is wrong with a profile, and how much of it each fault touches. */
#pragma once

#include "report/model/profile.h"

/** By falling gravity. */
enum finding_kind {
	FINDING_FEW_SAMPLES,
	FINDING_LOST,
	FINDING_THROTTLED,
	FINDING_HIDDEN_KERNEL,
	FINDING_UNNAMED_JIT,
	FINDING_UNNAMED,
	FINDING_CUT,
	FINDING_NO_FRAME_POINTERS,
	FINDING_UNVERIFIED,
	FINDING_KIND_COUNT
};

#define ENOUGH_SAMPLES 100

/** The samples that have a finding for one cause in one object. */
struct culprit {
	const struct object *object;
	enum cut_cause cut; /* for FINDING_CUT */
	uint64_t weight;
};

struct finding {
	uint64_t weight, total; /* its share */
	GHashTable *culprits;	/* a set of struct culprit */
};

/** A sample, or several that are alike. */
struct specimen {
	const struct perf_event_attr *attr;
	location_id ip;
	struct stack stack;
	uint64_t weight;
};

struct findings {
	struct inputs *inputs;
	const struct locations *locations;
	struct frame_pointer_judge *judge;
	bool skips_kernel_names;
	uint8_t *namings;	  /* by location: what is known of its name */
	struct pair_table ran_in; /* (pid, object id) of the samples */
	uint64_t samples;
	struct finding of[FINDING_KIND_COUNT];
};

/** The locations must all be there. Both arguments must outlive it. */
struct findings *findings_create(struct inputs *inputs, const struct locations *locations);
void findings_destroy(struct findings *findings);
DEFINE_OWNED(findings)

/** Look at its name and its cut. */
void findings_examine(struct findings *findings, const struct specimen *specimen);

/** Look for code without frame pointers. This reads unwind tables, so it is meant for a choice of the samples. */
void findings_examine_chain(struct findings *findings, const struct specimen *specimen);

/** The recording as a whole. */
struct extent {
	const struct losses *losses;
	uint64_t samples; /* that passed the filters */
	uint64_t period;  /* of those */
	uint64_t duration_ns;
	const struct perf_event_attr *attr; /* of an event that samples rather than traces, or NULL if none does */
};

void findings_count_losses(struct findings *findings, const struct extent *extent);

/** With @exact, which needs COLUMN_PID, every row is examined; else a fixed number of samples, evenly spread. */
struct findings *findings_of_profile(const struct profile *profile, bool exact);

static inline bool event_is_sampled(const struct perf_event_attr *attr)
{
	return attr->freq || attr->sample_period > 1;
}

static inline double finding_percent(const struct finding *finding, uint64_t weight)
{
	return finding->total ? 100.0 * weight / finding->total : 0;
}

bool findings_distort(const struct findings *findings, enum finding_kind kind);

/** The heaviest first. */
GPtrArray *finding_culprits(const struct finding *finding);
