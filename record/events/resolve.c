#include "record/events/resolve.h"

#include "record/events/catalog.h"
#include "record/events/generic.h"
#include "record/events/terms.h"
#include "record/events/tracefs.h"
#include "record/events/vendor.h"
#include "record/probe/temporary.h"

#include <linux/hw_breakpoint.h>
#include <stdlib.h>

struct resolver {
	const struct phrase *phrase;
	struct event_list *list;
	GPtrArray *found;
	const char *modifiers; /* the phrase's, unless they turn out to be the name of a tracepoint */
};

/* A way to read a name. It adds nothing if the name is not of its kind, and fails only if it is, and is wrong. */
typedef bool name_reader(struct resolver *resolver, GError **error);

static struct live_event *add(struct resolver *resolver, uint32_t type, uint64_t config)
{
	struct live_event *event = live_event_create(type, config, resolver->phrase->text);

	g_ptr_array_add(resolver->found, event);
	return event;
}

static struct live_event *add_on_pmu(struct resolver *resolver, const struct pmu *pmu, const char *bare_name)
{
	struct live_event *event = add(resolver, pmu->type, 0);
	const struct phrase *phrase = resolver->phrase;

	event->pmu = pmu;
	event->all_tasks = pmu->is_uncore;
	if (pmu->is_hybrid && bare_name) {
		const char *rest = phrase->text + strlen(bare_name);

		if (phrase->terms)
			live_event_rename(event, g_strdup_printf("%s/%s%s%s", pmu->name, bare_name,
								 phrase->terms->len ? "," : "", rest + 1));
		else
			live_event_rename(event, g_strdup_printf("%s/%s/%s", pmu->name, bare_name, phrase->modifiers));
	}
	return event;
}

/* On a hybrid CPU, the kernel would count a generic event on one kind of core alone. */
static void add_on_cores(struct resolver *resolver, const struct perf_event_attr *attr)
{
	const GPtrArray *pmus = event_list_pmus(resolver->list);

	for (size_t i = 0; i < pmus->len; i++) {
		const struct pmu *pmu = pmus->pdata[i];

		if (!pmu->is_hybrid)
			continue;

		struct live_event *event = add_on_pmu(resolver, pmu, resolver->phrase->name);

		event->attr = *attr;
		if (attr->type == PERF_TYPE_RAW)
			event->attr.type = pmu->type;
		else
			event->attr.config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
	}
	if (!resolver->found->len)
		add(resolver, attr->type, attr->config);
}

static bool read_generic(struct resolver *resolver, G_GNUC_UNUSED GError **error)
{
	enum tool_event tool = tool_event_find(resolver->phrase->name);
	struct perf_event_attr attr = { 0 };

	if (tool)
		add(resolver, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY)->tool = tool;
	else if (!generic_event_find(resolver->phrase->name, &attr))
		return true;
	else if (type_is_generic_hardware(attr.type))
		add_on_cores(resolver, &attr);
	else
		add(resolver, attr.type, attr.config);
	return true;
}

/* TYPE:CONFIG */
static bool read_numeric(struct resolver *resolver, G_GNUC_UNUSED GError **error)
{
	g_auto(GStrv) parts = g_strsplit(resolver->phrase->name, ":", 2);
	unsigned type;
	uint64_t config;

	if (parts[1] && cli_uint(&type, parts[0], NULL) && cli_u64(&config, parts[1], NULL) &&
	    type != PERF_TYPE_TRACEPOINT)
		add(resolver, type, config);
	return true;
}

static bool read_pmu(struct resolver *resolver, G_GNUC_UNUSED GError **error)
{
	const GPtrArray *pmus = resolver->phrase->terms ? event_list_pmus(resolver->list) : NULL;

	for (size_t i = 0; pmus && i < pmus->len; i++) {
		const struct pmu *pmu = pmus->pdata[i];

		/* A tracepoint needs its name, for its format. */
		if (pmu_matches(pmu, resolver->phrase->name) && pmu->type != PERF_TYPE_TRACEPOINT)
			add_on_pmu(resolver, pmu, NULL);
	}
	return true;
}

static bool read_pmu_event(struct resolver *resolver, GError **error)
{
	const struct phrase *phrase = resolver->phrase;
	const GPtrArray *pmus = strchr(phrase->name, ':') ? NULL : event_list_pmus(resolver->list);

	for (size_t i = 0; pmus && i < pmus->len; i++) {
		g_autofree char *encoding = pmu_event_encoding(pmus->pdata[i], phrase->name);

		if (encoding && !terms_apply_encoding(phrase->name, encoding, phrase->terms,
						      add_on_pmu(resolver, pmus->pdata[i], phrase->name), error))
			return false;
	}
	return true;
}

static bool add_tracepoint(struct resolver *resolver, const char *tracepoint, const char *suffix, GError **error)
{
	g_autofree char *id = tracepoint_read(tracepoint, "id");

	if (!id && errno == EACCES)
		return fail(error, "only root may read the tracepoint in %s; run as root", tracefs_reach(NULL));
	if (!id)
		return true;

	struct live_event *event = add(resolver, PERF_TYPE_TRACEPOINT, strtoull(id, NULL, 10));

	event->tracepoint = g_strdup(tracepoint);
	live_event_rename(event, g_strconcat(tracepoint, suffix, NULL));
	return true;
}

static bool add_tracepoints(struct resolver *resolver, const char *pattern, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(pattern, ":", -1);
	const char *suffix = resolver->phrase->text + strlen(pattern);

	if (g_strv_length(parts) != 2 || !*parts[0] || !*parts[1])
		return true;
	if (!strpbrk(pattern, "*?["))
		return tracefs_reach(error) && add_tracepoint(resolver, pattern, suffix, error);

	g_auto(GStrv) matches = tracepoints_match(parts[0], parts[1], error);

	for (char **match = matches; match && *match; match++)
		if (!add_tracepoint(resolver, *match, suffix, error))
			return false;
	return matches != NULL;
}

static void add_vendor_event(struct resolver *resolver)
{
	struct perf_event_attr attr = { 0 };

	if (!vendor_event_find(resolver->phrase->name, &attr))
		return;

	const GPtrArray *pmus = event_list_pmus(resolver->list);
	struct live_event *event = add(resolver, attr.type, attr.config);

	event->attr = attr;
	for (size_t i = 0; i < pmus->len; i++)
		if (((const struct pmu *)pmus->pdata[i])->type == attr.type)
			event->pmu = pmus->pdata[i];
	event->all_tasks = event->pmu && event->pmu->is_uncore;
}

static bool check_modifiers(const char *name, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(name, ":", 2);

	if (!parts[1] || !generic_event_find(parts[0], &(struct perf_event_attr){ 0 }))
		return true;
	return fail(error, "'%s' is not made of modifiers such as u, k or p", parts[1]);
}

/* `a:b` may be either, and a vendor's event must work where tracefs cannot be reached. */
static bool read_tracepoint_or_vendor(struct resolver *resolver, GError **error)
{
	g_autoptr(GError) unreachable = NULL;

	add_tracepoints(resolver, resolver->phrase->name, &unreachable);
	if (!resolver->found->len)
		add_vendor_event(resolver);
	if (resolver->found->len)
		return true;
	if (!check_modifiers(resolver->phrase->name, error))
		return false;
	if (!unreachable)
		return true;
	g_propagate_error(error, g_steal_pointer(&unreachable));
	return false;
}

/* In probe_app:push, say, the name is made of the letters of modifiers. */
static bool read_tracepoint_like_modifiers(struct resolver *resolver, G_GNUC_UNUSED GError **error)
{
	if (resolver->phrase->terms || !*resolver->modifiers)
		return true;
	resolver->modifiers = "";
	add_tracepoints(resolver, resolver->phrase->text, NULL);
	return true;
}

static bool resolve_name(struct resolver *resolver, GError **error)
{
	static name_reader *const readers[] = {
		read_generic,
		read_numeric,
		read_pmu,
		read_pmu_event,
		read_tracepoint_or_vendor,
		read_tracepoint_like_modifiers,
	};
	const struct phrase *phrase = resolver->phrase;

	for (size_t i = 0; i < G_N_ELEMENTS(readers) && !resolver->found->len; i++)
		if (!readers[i](resolver, error))
			return false;
	if (resolver->found->len)
		return true;

	g_autofree char *advice = catalog_suggest(phrase->name, event_list_pmus(resolver->list));

	return fail(error, "this machine has no such %s%s", phrase->terms ? "PMU or event" : "event",
		    *advice ? advice : "; see 'rec list'");
}

static bool parse_access(const char *letters, uint32_t *access, GError **error)
{
	if (!*letters || letters[strspn(letters, "rwx")])
		return fail(error, "the access is made of r, w and x, not '%s'", letters);
	*access = (strchr(letters, 'r') ? HW_BREAKPOINT_R : 0) | (strchr(letters, 'w') ? HW_BREAKPOINT_W : 0) |
		  (strchr(letters, 'x') ? HW_BREAKPOINT_X : 0);
	return true;
}

/* mem:ADDR[/SIZE][:ACCESS] */
static bool resolve_breakpoint(struct resolver *resolver, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(resolver->phrase->name, ":", 3);

	if (!parts[1] || !*parts[1])
		return fail(error, "a breakpoint needs an address");

	g_auto(GStrv) place = g_strsplit(parts[1], "/", 2);
	struct perf_event_attr *attr = &add(resolver, PERF_TYPE_BREAKPOINT, 0)->attr;

	if (!cli_u64(&attr->bp_addr, place[0], error) || !parse_access(parts[2] ?: "rw", &attr->bp_type, error))
		return false;
#ifdef __x86_64__
	attr->bp_len = attr->bp_type == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
#else
	attr->bp_len = HW_BREAKPOINT_LEN_4;
#endif
	return !place[1] || cli_u64(&attr->bp_len, place[1], error);
}

static bool resolve_probe(struct resolver *resolver, GError **error)
{
	struct temporary_probe *probe = temporary_probe_create(resolver->phrase->name, error);

	if (!probe)
		return false;
	g_ptr_array_add(resolver->list->probes, probe);
	for (size_t i = 0; i < probe->tracepoints->len; i++) {
		if (!add_tracepoint(resolver, probe->tracepoints->pdata[i], "", error))
			return false;
		if (resolver->found->len <= i)
			return fail(error, "the probe was removed as soon as it was defined");
		live_event_rename(resolver->found->pdata[i], g_strdup(probe->names->pdata[i]));
	}
	return resolver->found->len || fail(error, "it matches nothing");
}

/* `uncore_*` may match PMUs that lack the event, which are left out unless all do. */
static bool apply_terms(struct resolver *resolver, GError **error)
{
	g_autoptr(GError) problem = NULL;

	for (size_t i = resolver->found->len; i-- > 0;) {
		g_clear_error(&problem);
		if (!terms_apply(resolver->phrase->terms, resolver->found->pdata[i], &problem))
			g_ptr_array_remove_index(resolver->found, i);
	}
	if (resolver->found->len)
		return true;
	g_propagate_error(error, g_steal_pointer(&problem));
	return false;
}

bool phrase_resolve(const struct phrase *phrase, const char *group_modifiers, struct event_list *list,
		    GPtrArray *events, GError **error)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)live_event_destroy);
	struct resolver resolver = { phrase, list, found, phrase->modifiers };
	name_reader *resolve = phrase->kind == PHRASE_BREAKPOINT ? resolve_breakpoint
			       : phrase->kind == PHRASE_PROBE	 ? resolve_probe
								 : resolve_name;

	if (!resolve(&resolver, error) || !apply_terms(&resolver, error))
		return false;

	g_autofree char *modifiers = g_strconcat(resolver.modifiers, group_modifiers, NULL);

	for (size_t i = 0; i < found->len; i++) {
		struct live_event *event = found->pdata[i];

		event->position = list->next_position;
		if (!modifiers_apply(modifiers, event, error))
			return false;
	}
	list->next_position++;
	g_ptr_array_extend_and_steal(events, g_steal_pointer(&found));
	return true;
}
