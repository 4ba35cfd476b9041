/* From the text of -e to a list's events and groups. */
#include "record/events/list.h"

#include "record/bpf/program.h"
#include "record/events/pmu.h"
#include "record/events/resolve.h"

static void join_group(struct live_event *event, struct live_event *leader, const struct clause *clause)
{
	event->leader = leader;
	if (event == leader)
		event->group_name = g_strdup(clause->group_name);
	else
		event->attr.pinned = event->attr.exclusive = false; /* they are the group's */
}

/* The PMUs of a hybrid CPU, and the instances of an uncore one, cannot share a group. */
static const struct pmu *separate_pmu(const struct live_event *event)
{
	return event->pmu && (event->pmu->is_hybrid || event->pmu->is_uncore) ? event->pmu : NULL;
}

static GPtrArray *separate_pmus(const GPtrArray *events)
{
	GPtrArray *pmus = g_ptr_array_new();

	for (size_t i = 0; i < events->len; i++) {
		const struct pmu *pmu = separate_pmu(events->pdata[i]);

		if (pmu && !g_ptr_array_find(pmus, pmu, NULL))
			g_ptr_array_add(pmus, (void *)pmu);
	}
	if (!pmus->len)
		g_ptr_array_add(pmus, NULL);
	return pmus;
}

static struct live_event *copy_event(const struct live_event *event)
{
	struct live_event *copy = g_memdup2(event, sizeof(*event));

	copy->name = g_strdup(event->name);
	copy->filter = g_strdup(event->filter);
	copy->tracepoint = g_strdup(event->tracepoint);
	copy->payload_type = g_strdup(event->payload_type);
	copy->unit = g_strdup(event->unit);
	copy->descriptors = event_descriptors_create();
	return copy;
}

/* One group for each separate PMU. A software member joins them all, since each runs on its own CPUs only. */
static void add_groups(struct event_list *list, const struct clause *clause, const GPtrArray *events)
{
	g_autoptr(GPtrArray) pmus = separate_pmus(events);

	for (size_t group = 0; group < pmus->len; group++) {
		struct live_event *leader = NULL;

		for (size_t i = 0; i < events->len; i++) {
			const struct pmu *pmu = separate_pmu(events->pdata[i]);

			if (pmu && pmu != pmus->pdata[group])
				continue;

			struct live_event *event = copy_event(events->pdata[i]);

			event->pmu = event->pmu ?: pmus->pdata[group];
			leader = leader ?: event;
			join_group(event, leader, clause);
			g_ptr_array_add(list->events, event);
		}
	}
}

static bool add_program(struct event_list *list, const struct clause *clause, const struct phrase *phrase,
			GError **error)
{
	if (clause->is_group)
		return fail(error, "the BPF program %s cannot be in a group", phrase->name);

	struct user_program *program = user_program_create(phrase, list, error);

	if (program)
		g_ptr_array_add(list->programs, program);
	return program != NULL;
}

static bool add_clause(struct event_list *list, const struct clause *clause, GError **error)
{
	g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func((GDestroyNotify)live_event_destroy);

	for (size_t i = 0; i < clause->phrases->len; i++) {
		const struct phrase *phrase = clause->phrases->pdata[i];

		if (phrase->kind == PHRASE_PROGRAM)
			return add_program(list, clause, phrase, error);
		if (!phrase_resolve(phrase, clause->modifiers, list, events, error)) {
			g_prefix_error(error, "event '%s': ", phrase->text);
			return false;
		}
	}
	if (clause->is_group)
		add_groups(list, clause, events);
	else
		g_ptr_array_extend_and_steal(list->events, g_steal_pointer(&events));
	return true;
}

static bool set_filter(struct event_list *list, size_t first, const char *filter, GError **error)
{
	bool has_tracepoint = false;

	for (size_t i = first; i < list->events->len; i++) {
		struct live_event *event = event_list_at(list, i);

		if (event->tracepoint) {
			event->filter = g_strdup(filter);
			has_tracepoint = true;
		}
	}
	return has_tracepoint || fail(error, "a filter must follow the -e of a tracepoint");
}

bool event_list_parse(struct event_list *list, const char *text, const char *filter, GError **error)
{
	g_autoptr(GPtrArray) clauses = syntax_parse(text, error);
	size_t first = list->events->len;

	if (!clauses) {
		g_prefix_error(error, "event '%s': ", text);
		return false;
	}
	for (size_t i = 0; i < clauses->len; i++)
		if (!add_clause(list, clauses->pdata[i], error))
			return false;
	return !filter || set_filter(list, first, filter, error);
}

bool event_list_add_requests(struct event_list *list, const struct event_requests *requests, const char *fallback,
			     GError **error)
{
	for (size_t i = 0; requests->items && i < requests->items->len; i++) {
		const struct event_request *request = &g_array_index(requests->items, struct event_request, i);

		if (!event_list_parse(list, request->text, request->filter, error))
			return false;
	}
	return list->events->len || !fallback || event_list_parse(list, fallback, NULL, error);
}
