#include "report/views/check/warning.h"

#include "common/cli/message.h"
#include "common/cli/suggest.h"
#include "report/model/filter.h"
#include "report/views/check/wording.h"

#define KEPT_MAX 1024

/* One in `stride` samples of a stream. When they grow too many, half of them go. */
struct evidence {
	struct inputs *inputs;
	struct locations *locations;
	uint64_t samples, period, stride;
	uint64_t first_time, last_time;
	GPtrArray *kept; /* struct kept_sample */
};

struct kept_sample {
	struct specimen specimen;
	uint32_t lot;
	struct perf_event_attr attr;
	location_id frames[];
};

/* The gravest finding, or NULL. */
static char *summarize(const struct findings *findings)
{
	/* A view says for itself that it has nothing to show. */
	for (enum finding_kind kind = 0; findings->samples && kind < FINDING_KIND_COUNT; kind++)
		if (findings_distort(findings, kind))
			return finding_summary(findings, kind);
	return NULL;
}

static char *summarize_profile(const struct profile *profile)
{
	OWNED(findings) findings = findings_of_profile(profile, false);

	return summarize(findings);
}

static char *describe(const struct inputs *inputs, const char *summary, const char *side)
{
	g_autofree char *lacks = symbolizer_lacks(inputs->symbolizer);

	if (!summary)
		return g_steal_pointer(&lacks);
	return g_strdup_printf("warning: %s%s%s%s; see 'rep check'", summary, side, lacks ? "; " : "", lacks ?: "");
}

/* Takes @warning. */
static void warn(char *warning)
{
	if (warning)
		say("%s", warning);
	g_free(warning);
}

char *distortion_warning(const struct profile *profile, const struct profile *old)
{
	if (profile->inputs->opts->quiet)
		return NULL;

	g_autofree char *summary = summarize_profile(profile);
	g_autofree char *old_summary = old && !summary ? summarize_profile(old) : NULL;

	return describe(profile->inputs, summary ?: old_summary, !old ? "" : summary ? " (new side)" : " (old side)");
}

void warn_if_distorted(const struct profile *profile)
{
	warn(distortion_warning(profile, NULL));
}

/* The samples that a filter hid have their locations too. */
static char *suggest_symbol(const struct inputs *inputs, const struct locations *locations)
{
	const GPtrArray *symbols = inputs->opts->filter.symbols;
	struct suggestion suggestion = { .typed = symbols ? symbols->pdata[0] : NULL };
	g_autoptr(GHashTable) offered = g_hash_table_new(g_str_hash, g_str_equal);

	for (location_id id = 0; symbols && id < locations_count(locations); id++) {
		struct frame frames[FRAMES_MAX];
		const char *name = symbolizer_lookup(inputs->symbolizer, located_location(locations_at(locations, id)),
						     DETAIL_FUNCTION, frames)
					   ? symbolizer_name(inputs->symbolizer, frames[0].function)
					   : NULL;

		if (name && g_hash_table_add(offered, (char *)name))
			suggestion_offer(&suggestion, name);
	}
	return symbols && !g_hash_table_contains(offered, suggestion.typed) ? suggestion_text(&suggestion) : NULL;
}

void say_why_empty(const struct inputs *inputs, const struct locations *locations, const struct losses *losses)
{
	const struct input *first = inputs->list->pdata[0];
	g_autofree char *nearest = suggest_symbol(inputs, locations);

	if (!losses->samples)
		say("'%s' has no samples%s", first->name, inputs->list->len > 1 ? ", nor have the others" : "");
	else if (filter_is_asked(&inputs->opts->filter))
		say("none of the %" G_GUINT64_FORMAT " samples passes the filters%s", losses->samples, nearest ?: "");
	else if (!inputs->opts->wall)
		say("the samples are all of waiting, or hold no branches; try --wall or --no-branch-stack");
}

struct evidence *evidence_create(struct inputs *inputs, struct locations *locations)
{
	struct evidence evidence = { inputs, locations, .stride = 1, .kept = g_ptr_array_new_with_free_func(g_free) };

	return g_memdup2(&evidence, sizeof(evidence));
}

void evidence_destroy(struct evidence *evidence)
{
	if (!evidence)
		return;
	g_ptr_array_unref(evidence->kept);
	g_free(evidence);
}

void evidence_add_sample(struct evidence *evidence, const struct stream_item *item)
{
	/* By lot, since CPUs that take turns would make every second sample the same program's. */
	uint32_t lot = pair_hash(evidence->samples++, 0);
	struct kept_sample *kept;

	evidence->period += item->sample->period;
	if (G_LIKELY(lot & (evidence->stride - 1)))
		return;
	evidence->first_time = evidence->kept->len ? MIN(evidence->first_time, item->sample->time) : item->sample->time;
	evidence->last_time = MAX(evidence->last_time, item->sample->time);
	kept = g_malloc(sizeof(*kept) + item->depth * sizeof(location_id));
	kept->lot = lot;
	kept->attr = item->sample->event->attr;
	kept->specimen = (struct specimen){ &kept->attr,
					    locations_intern(evidence->locations, &item->ip),
					    { kept->frames, item->depth, item->cut },
					    1 };
	for (size_t i = 0; i < item->depth; i++)
		kept->frames[i] = locations_intern(evidence->locations, &item->stack[i]);
	g_ptr_array_add(evidence->kept, kept);
	if (evidence->kept->len < KEPT_MAX)
		return;
	for (unsigned i = evidence->kept->len; i--;)
		if (((struct kept_sample *)evidence->kept->pdata[i])->lot & evidence->stride)
			g_ptr_array_remove_index_fast(evidence->kept, i);
	evidence->stride *= 2;
}

void warn_if_stream_distorted(struct evidence *evidence, const struct losses *losses)
{
	struct extent extent = { losses, evidence->samples, evidence->period,
				 evidence->last_time - evidence->first_time };
	OWNED(findings) findings = NULL;

	if (evidence->inputs->opts->quiet || !evidence->samples)
		return;
	findings = findings_create(evidence->inputs, evidence->locations);
	for (size_t i = 0; i < evidence->kept->len; i++) {
		const struct kept_sample *kept = g_ptr_array_index(evidence->kept, i);

		findings_examine(findings, &kept->specimen);
		findings_examine_chain(findings, &kept->specimen);
		if (event_is_sampled(&kept->attr))
			extent.attr = &kept->attr;
	}
	findings_count_losses(findings, &extent);

	g_autofree char *summary = summarize(findings);

	warn(describe(evidence->inputs, summary, ""));
}
