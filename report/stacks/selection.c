#include "report/stacks/selection.h"

#include "common/cli/message.h"
#include "common/cli/suggest.h"
#include "report/views/check/warning.h"

const struct cli_option selection_options[] = {
	{ "event", 'e', cli_string, offsetof(struct selection_opts, event), "EVENT",
	  "the event to use (default: the first that has samples)" },
	{ 0 },
};

static const struct profile_event *event_at(const struct selection *selection, size_t index)
{
	return &g_array_index(selection->profile->events, struct profile_event, index);
}

/* "cycles" for "cycles:P", "cpu_atom/cycles/P" and "cycles/period=9/". */
static char *plain_name(const struct profile_event *event)
{
	const char *name = event->name;
	const char *slash = strchr(name, '/');

	if (slash && (g_str_has_prefix(name, "cpu_") || g_str_has_prefix(name, "cpu/")))
		name = slash + 1;
	return g_strndup(name, strcspn(name, event->attr.type == PERF_TYPE_TRACEPOINT ? "/" : ":/"));
}

static bool are_hybrid_twins(const char *a, const char *b)
{
	return g_str_has_prefix(a, "cpu_") && g_str_has_prefix(b, "cpu_") && strchr(a, '/') &&
	       g_strcmp0(strchr(a, '/'), strchr(b, '/')) == 0;
}

/* An exact name wins. Otherwise it is the first event that fits, with its twins. */
static const struct profile_event *find_event(const struct selection *selection, const char *wanted, bool *exact)
{
	const struct profile_event *found = NULL;

	for (size_t i = 0; i < selection->profile->events->len; i++) {
		const struct profile_event *event = event_at(selection, i);
		g_autofree char *plain = plain_name(event);

		*exact = wanted && g_str_equal(wanted, event->name);
		if (*exact)
			return event;
		if ((!found || !found->samples) && (!wanted || g_str_equal(wanted, plain)))
			found = event;
	}
	return found;
}

static bool fail_unknown_event(const struct selection *selection, const char *wanted, GError **error)
{
	struct suggestion suggestion = { .typed = wanted };
	g_autoptr(GString) known = g_string_new(NULL);

	for (size_t i = 0; i < selection->profile->events->len; i++) {
		suggestion_offer(&suggestion, event_at(selection, i)->name);
		if (event_at(selection, i)->samples)
			g_string_append_printf(known, "%s%s", known->len ? ", " : "; it has ",
					       event_at(selection, i)->name);
	}

	g_autofree char *nearest = suggestion_text(&suggestion);
	const struct input *input = selection->inputs->list->pdata[0];

	return fail(error, "no event '%s' in '%s'%s", wanted, input->name, *nearest ? nearest : known->str);
}

static bool choose_events(struct selection *selection, const char *wanted, GError **error)
{
	static const struct profile_event no_event = { .name = (char *)"no event" };
	bool exact = false;
	const struct profile_event *first = find_event(selection, wanted, &exact);

	if (!first && wanted)
		return fail_unknown_event(selection, wanted, error);
	selection->event = first = first ?: &no_event;
	selection->is_time =
		selection->input.wall ||
		(first->attr.type == PERF_TYPE_SOFTWARE &&
		 (first->attr.config == PERF_COUNT_SW_CPU_CLOCK || first->attr.config == PERF_COUNT_SW_TASK_CLOCK));
	selection->chosen = g_new0(bool, selection->profile->events->len);
	for (size_t i = 0; i < selection->profile->events->len; i++) {
		const struct profile_event *event = event_at(selection, i);

		if (event != first && (exact || !are_hybrid_twins(first->name, event->name)))
			continue;
		selection->chosen[i] = true;
		selection->samples += event->samples;
		selection->period += event->period;
	}
	selection->key_rows = g_new0(const struct row *, profile_key_count(selection->profile));
	for (const struct row *row = NULL; (row = selection_next(selection, row));)
		selection->key_rows[row->key] = selection->key_rows[row->key] ?: row;
	return true;
}

struct loading {
	struct selection *selection;
	struct profile_opts needs;
	GError *error;
};

static void *load_side(void *pointer)
{
	struct loading *loading = pointer;
	struct selection *selection = loading->selection;

	loading->needs.one_unknown = true; /* no view of a selection tells such addresses apart */
	selection->profile = profile_load(selection->inputs, &loading->needs, &loading->error);
	return NULL;
}

static bool load_sides(struct selection *selection, const struct profile_opts *needs, GError **error)
{
	struct loading new = { selection, *needs }, old = { selection->old, *needs };
	GThread *thread = selection->old ? g_thread_new("rep-old", load_side, &old) : NULL;

	load_side(&new);
	if (thread)
		g_thread_join(thread);
	if (!new.error && !old.error) {
		/* Only now, so that each side may use the names that the other carries, whichever is read first. */
		for (struct selection *side = selection; side; side = side->old)
			side->labels = labels_create(side->profile);
		return true;
	}
	g_propagate_error(error, new.error ?: g_steal_pointer(&old.error));
	g_clear_error(&old.error);
	return false;
}

static void *describe_faults(void *pointer)
{
	const struct selection *selection = pointer, *old = selection->old;

	if (!selection->samples)
		return g_strconcat("there are no samples to show", old ? " (new side)" : "", NULL);
	if (old && !old->samples)
		return g_strdup("there are no samples to show (old side)");
	return distortion_warning(selection->profile, old ? old->profile : NULL);
}

struct selection *selection_load(const struct selection_opts *opts, GPtrArray *old_paths,
				 const struct profile_opts *profile_opts, GError **error)
{
	OWNED(selection) selection = g_new0(struct selection, 1);

	selection->input = opts->input;
	selection->inputs = inputs_create(&selection->input, error);
	if (!selection->inputs)
		return NULL;
	if (old_paths) {
		selection->old = g_new0(struct selection, 1);
		selection->old->input = opts->input;
		selection->old->input.paths = old_paths;
		selection->old->inputs = inputs_create_beside(selection->inputs, &selection->old->input, error);
		if (!selection->old->inputs)
			return NULL;
	}
	if (!load_sides(selection, profile_opts, error) || !choose_events(selection, opts->event, error))
		return NULL;

	/* The old side may have it with other modifiers. */
	g_autofree char *plain = selection->samples ? plain_name(selection->event) : NULL;

	if (old_paths && !choose_events(selection->old, opts->event ?: plain, error))
		return NULL;
	selection->judge = g_thread_new("rep-judge", describe_faults, selection);
	return g_steal_pointer(&selection);
}

void selection_destroy(struct selection *selection)
{
	if (!selection)
		return;
	if (selection->judge)
		g_free(g_thread_join(selection->judge));
	selection_destroy(selection->old);
	labels_destroy(selection->labels);
	profile_destroy(selection->profile);
	inputs_destroy(selection->inputs);
	g_free(selection->chosen);
	g_free(selection->key_rows);
	g_free(selection);
}

bool selection_allows_output(const struct selection *selection, const char *path, GError **error)
{
	return inputs_allow_output(&selection->input, path, error) &&
	       (!selection->old || inputs_allow_output(&selection->old->input, path, error));
}

void selection_warn(struct selection *selection, const struct selection_opts *opts)
{
	g_autofree char *fault = g_thread_join(g_steal_pointer(&selection->judge));
	g_autoptr(GString) others = g_string_new(NULL);

	if (opts->input.quiet)
		return;
	for (size_t i = 0; i < selection->profile->events->len; i++)
		if (!selection->chosen[i] && event_at(selection, i)->samples)
			g_string_append_printf(others, "%s%s", others->len ? ", " : "", event_at(selection, i)->name);
	if (others->len && !opts->event)
		say("this is %s alone; -e chooses from the other events: %s", selection->event->name, others->str);
	if (!selection->profile->rows->len)
		say_why_empty(selection->inputs, selection->profile->locations, &selection->profile->losses);
	else if (fault)
		say("%s", fault);
}
