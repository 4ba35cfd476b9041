#include "record/events/catalog.h"

#include "common/cli/suggest.h"
#include "record/events/generic.h"
#include "record/events/pmu.h"
#include "record/events/tracefs.h"
#include "record/events/vendor.h"

struct visit {
	enum event_kind kind;
	catalog_visitor *visitor;
	void *context;
};

static void offer(const struct visit *visit, struct catalog_entry entry)
{
	entry.kind = visit->kind;
	visit->visitor(visit->context, &entry);
}

static void visit_numbered(const struct visit *visit, uint32_t type)
{
	const char *name;

	for (uint64_t config = 0; (name = event_generic_name(type, config)); config++)
		offer(visit,
		      (struct catalog_entry){
			      .name = name, .alias = generic_event_alias(name), .type = type, .config = config });
}

static void visit_caches(const struct visit *visit)
{
	for (unsigned cache = 0; cache < PERF_COUNT_HW_CACHE_MAX; cache++) {
		for (unsigned way = 0; way < PERF_COUNT_HW_CACHE_OP_MAX * 2; way++) {
			unsigned operation = way / 2, result = way % 2;
			uint64_t config = cache | operation << 8 | result << 16;
			g_autofree char *name = cache_event_exists(config) ? event_cache_name(config) : NULL;

			if (name)
				offer(visit, (struct catalog_entry){
						     .name = name, .type = PERF_TYPE_HW_CACHE, .config = config });
		}
	}
}

static void visit_pmu(const struct visit *visit, const struct pmu *pmu)
{
	g_auto(GStrv) names = pmu_event_names(pmu);

	for (char **name = names; *name; name++) {
		g_autofree char *whole = g_strdup_printf("%s/%s/", pmu->name, *name);
		g_autofree char *terms = pmu_event_encoding(pmu, *name);
		g_autofree char *encoding = g_strdup_printf("%s/%s/", pmu->name, terms ?: "");

		offer(visit, (struct catalog_entry){ .name = whole,
						     .alias = pmu->is_core ? *name : NULL,
						     .pmu = pmu->name,
						     .encoding = encoding });
	}
}

static void visit_vendor_event(void *context, const char *pmu, const char *name, const char *description)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);

	offer(context, (struct catalog_entry){ .name = lower, .pmu = pmu, .description = description });
}

static bool visit_tracepoints(const struct visit *visit, GError **error)
{
	g_auto(GStrv) names = tracepoints_match("*", "*", error);

	for (char **name = names; name && *name; name++)
		offer(visit, (struct catalog_entry){ .name = *name });
	return names != NULL;
}

bool catalog_visit(enum event_kind kind, const GPtrArray *pmus, catalog_visitor *visitor, void *context, GError **error)
{
	struct visit visit = { kind, visitor, context };

	switch (kind) {
	case KIND_HARDWARE:
	case KIND_SOFTWARE:
		visit_numbered(&visit, kind == KIND_HARDWARE ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE);
		return true;
	case KIND_CACHE:
		visit_caches(&visit);
		return true;
	case KIND_TOOL:
		for (enum tool_event tool = TOOL_NONE + 1; tool < TOOL_EVENT_COUNT; tool++)
			offer(&visit, (struct catalog_entry){ .name = tool_event_name(tool) });
		return true;
	case KIND_PMU:
		for (size_t i = 0; i < pmus->len; i++)
			visit_pmu(&visit, pmus->pdata[i]);
		return true;
	case KIND_VENDOR:
		vendor_events_visit(visit_vendor_event, &visit);
		return true;
	default:
		return visit_tracepoints(&visit, error);
	}
}

struct suggester {
	struct suggestion suggestion;
	GStringChunk *names;
};

static void suggest_entry(void *context, const struct catalog_entry *entry)
{
	struct suggester *suggester = context;

	suggestion_offer(&suggester->suggestion, g_string_chunk_insert(suggester->names, entry->name));
	if (entry->alias)
		suggestion_offer(&suggester->suggestion, g_string_chunk_insert(suggester->names, entry->alias));
}

char *catalog_suggest(const char *typed, const GPtrArray *pmus)
{
	g_autoptr(GStringChunk) names = g_string_chunk_new(1 << 16);
	struct suggester suggester = { { .typed = typed }, names };

	/* The two long lists come last, and are only read if the short ones have nothing near. */
	for (enum event_kind kind = 0; kind < KIND_COUNT && (kind < KIND_VENDOR || !suggester.suggestion.count); kind++)
		catalog_visit(kind, pmus, suggest_entry, &suggester, NULL);
	return suggestion_text(&suggester.suggestion);
}
