#include "record/events/terms.h"

#include "common/cli/suggest.h"
#include "record/events/generic.h"
#include "record/events/vendor.h"

typedef bool term_setter(const struct term *term, struct live_event *event, GError **error);

static bool has_value(const struct term *term, GError **error)
{
	return term->value || fail(error, "'%s' needs a value", term->key);
}

static bool set_name(const struct term *term, struct live_event *event, GError **error)
{
	if (!has_value(term, error))
		return false;
	live_event_rename(event, g_strdup(term->value));
	event->terms.has_name = true;
	return true;
}

static bool set_rate(const struct term *term, struct live_event *event, GError **error)
{
	uint64_t rate = 0;

	if (!term_number(term, &rate, error))
		return false;
	event->attr.sample_period = rate;
	event->attr.freq = g_str_equal(term->key, "freq");
	event->terms.has_rate = true;
	return true;
}

static bool set_switch(const struct term *term, struct live_event *event, GError **error)
{
	uint64_t number = 0;

	if (!term_number(term, &number, error))
		return false;

	bool on = (number != 0) != g_str_has_prefix(term->key, "no-");

	*(g_str_equal(term->key, "time") ? &event->terms.time : &event->terms.inherit) = on ? CHOICE_YES : CHOICE_NO;
	return true;
}

static bool set_call_graph(const struct term *term, struct live_event *event, GError **error)
{
	event->terms.has_call_graph = true;
	return has_value(term, error) && call_graph_parse(term->value, &event->terms.call_graph, error);
}

static bool set_stack_size(const struct term *term, struct live_event *event, GError **error)
{
	return has_value(term, error) && call_graph_parse_dump_size(term->value, &event->terms.call_graph, error);
}

static bool set_max_stack(const struct term *term, struct live_event *event, GError **error)
{
	return has_value(term, error) && call_graph_parse_depth(term->value, &event->terms.call_graph, error);
}

static bool set_branch_type(const struct term *term, struct live_event *event, GError **error)
{
	if (!has_value(term, error))
		return false;
	event->terms.has_branch_filter = true;
	return g_str_equal(term->value, "no") || branch_filter_parse(&event->terms.branch_filter, term->value, error);
}

static bool set_payload_type(const struct term *term, struct live_event *event, GError **error)
{
	if (!live_event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT))
		return fail(error, "only a bpf-output event has a 'type'");
	g_free(event->payload_type);
	event->payload_type = g_strdup(term->value);
	return has_value(term, error);
}

static bool set_config(const struct term *term, struct live_event *event, GError **error)
{
	uint64_t value = 0;

	if (!term_number(term, &value, error))
		return false;
	memcpy(live_event_config_word(event, term->key), &value, sizeof(value));
	return true;
}

static bool refuse(const struct term *term, G_GNUC_UNUSED struct live_event *event, GError **error)
{
	return fail(error, "perf's term '%s' is not supported", term->key);
}

static const struct {
	const char *key;
	term_setter *set;
} common_terms[] = {
	{ "name", set_name },
	{ "period", set_rate },
	{ "freq", set_rate },
	{ "time", set_switch },
	{ "inherit", set_switch },
	{ "no-inherit", set_switch },
	{ "call-graph", set_call_graph },
	{ "stack-size", set_stack_size },
	{ "max-stack", set_max_stack },
	{ "branch_type", set_branch_type },
	{ "type", set_payload_type },
	{ "config", set_config },
	{ "config1", set_config },
	{ "config2", set_config },
	{ "config3", set_config },
	{ "config4", set_config },
	{ "overwrite", refuse },
	{ "nr", refuse },
	{ "percore", refuse },
	{ "metric-id", refuse },
	{ "aux-output", refuse },
	{ "aux-action", refuse },
	{ "aux-sample-size", refuse },
};

static bool refuse_unknown(const struct term *term, const struct pmu *pmu, GError **error)
{
	struct suggestion suggestion = { .typed = term->key };
	g_auto(GStrv) fields = pmu ? pmu_field_names(pmu) : NULL;
	g_auto(GStrv) events = pmu ? pmu_event_names(pmu) : NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(common_terms); i++)
		if (common_terms[i].set != refuse)
			suggestion_offer(&suggestion, common_terms[i].key);
	for (char **name = fields; name && *name; name++)
		suggestion_offer(&suggestion, *name);
	for (char **name = events; name && *name; name++)
		suggestion_offer(&suggestion, *name);

	g_autofree char *advice = suggestion_text(&suggestion);

	return fail(error, "unknown term '%s'%s", term->key, advice);
}

/* A field of the PMU wins over a common term of the same name. */
static bool set_value(const struct term *term, struct live_event *event, GError **error)
{
	uint64_t value = 0;

	if (event->pmu && pmu_has_field(event->pmu, term->key))
		return term_number(term, &value, error) && pmu_set_field(event->pmu, term->key, value, event, error);
	for (size_t i = 0; i < G_N_ELEMENTS(common_terms); i++)
		if (g_str_equal(term->key, common_terms[i].key))
			return common_terms[i].set(term, event, error);
	return g_str_equal(term->key, "no-overwrite") || refuse_unknown(term, event->pmu, error);
}

static bool has_key(const GPtrArray *terms, const char *key)
{
	for (size_t i = 0; terms && i < terms->len; i++)
		if (g_str_equal(((const struct term *)terms->pdata[i])->key, key))
			return true;
	return false;
}

bool terms_apply_encoding(const char *name, const char *encoding, const GPtrArray *typed, struct live_event *event,
			  GError **error)
{
	g_autoptr(GPtrArray) terms = syntax_parse_terms(encoding, error);

	for (size_t i = 0; terms && i < terms->len; i++) {
		const struct term *term = terms->pdata[i];
		bool is_parameter = g_strcmp0(term->value, "?") == 0;

		if (is_parameter && !has_key(typed, term->key))
			return fail(error, "'%s' needs a value for '%s'", name, term->key);
		if (!is_parameter && !set_value(term, event, error))
			return false;
	}
	pmu_read_unit(event->pmu, name, event);
	return terms != NULL;
}

/* The kernel's and the vendor's names also work between the slashes of the PMU that serves them. */
static bool set_outside_name(const char *name, struct live_event *event)
{
	const struct pmu *pmu = event->pmu;
	struct perf_event_attr found = { 0 };

	if (!generic_event_find(name, &found) &&
	    !(pmu->is_core && strchr(name, '.') && vendor_event_find(name, &found)))
		return false;
	if (found.type == PERF_TYPE_RAW)
		found.type = pmu->type;
	else if (pmu->is_core && type_is_generic_hardware(found.type))
		found.config |= pmu->is_hybrid ? (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT : 0;
	else if (found.type != pmu->type)
		return false;
	event->attr.type = found.type;
	event->attr.config = found.config;
	event->attr.config1 = found.config1;
	return true;
}

/* The name of an event that @term gives, as `cycles` and `event=cycles` do; or NULL. */
static const char *named_event(const struct term *term, const struct pmu *pmu)
{
	if (!pmu)
		return NULL;
	if (!term->value)
		return pmu_has_field(pmu, term->key) ? NULL : term->key;
	return g_str_equal(term->key, "event") && !g_ascii_isdigit(*term->value) ? term->value : NULL;
}

bool terms_apply(const GPtrArray *terms, struct live_event *event, GError **error)
{
	g_autoptr(GPtrArray) values = g_ptr_array_new();

	/* A named event comes first wherever it stands, so that the other terms refine it. */
	for (size_t i = 0; terms && i < terms->len; i++) {
		const char *name = named_event(terms->pdata[i], event->pmu);
		g_autofree char *encoding = name ? pmu_event_encoding(event->pmu, name) : NULL;

		if (encoding && !terms_apply_encoding(name, encoding, terms, event, error))
			return false;
		if (!encoding && !(name && set_outside_name(name, event)))
			g_ptr_array_add(values, terms->pdata[i]);
	}
	for (size_t i = 0; i < values->len; i++)
		if (!set_value(values->pdata[i], event, error))
			return false;
	return true;
}

bool modifiers_apply(const char *letters, struct live_event *event, GError **error)
{
	struct perf_event_attr *attr = &event->attr;
	const char *unsupported = strpbrk(letters, "bRX");
	unsigned precision = 0;

	for (const char *letter = letters; *letter; letter++)
		precision += *letter == 'p';
	if (unsupported)
		return fail(error, "perf's modifier '%c' is not supported", *unsupported);
	if (precision > 3)
		return fail(error, "the most precise is 'ppp'");
	if (strpbrk(letters, "ukh")) {
		attr->exclude_user = !strchr(letters, 'u');
		attr->exclude_kernel = !strchr(letters, 'k');
		attr->exclude_hv = !strchr(letters, 'h');
	}
	if (strpbrk(letters, "GH")) {
		attr->exclude_guest = !strchr(letters, 'G');
		attr->exclude_host = !strchr(letters, 'H');
		event->terms.has_guest_choice = true;
	}
	attr->precise_ip = precision;
	attr->exclude_idle = strchr(letters, 'I') != NULL;
	attr->pinned = strchr(letters, 'D') != NULL;
	attr->exclusive = strchr(letters, 'e') != NULL;
	event->terms.has_privilege = strpbrk(letters, "ukh") || attr->exclude_user || attr->exclude_kernel;
	event->terms.max_precision = strchr(letters, 'P') != NULL;
	event->terms.sample_read = strchr(letters, 'S') != NULL;
	event->terms.weak_group = strchr(letters, 'W') != NULL;
	return true;
}

void live_event_add_modifier(struct live_event *event, char letter)
{
	size_t length = strlen(event->name);

	while (length && strchr(MODIFIER_LETTERS, event->name[length - 1]))
		length--;

	bool has_modifiers = length && strchr(":/", event->name[length - 1]);

	live_event_rename(event, g_strdup_printf("%s%s%c", event->name, has_modifiers ? "" : ":", letter));
}
