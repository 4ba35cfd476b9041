#include "report/commands.h"

#include "common/cli/message.h"
#include "common/cli/suggest.h"
#include "common/symbols/demangle.h"
#include "report/model/labels.h"
#include "report/stacks/stable_name.h"
#include "report/views/annotate/print.h"
#include "report/views/browser/browser.h"
#include "report/views/check/warning.h"

struct settings {
	const char *symbol;
	struct annotation_opts annotation;
	bool stdio, show_samples, show_period;
	double percent_limit;
};

#define AT(member) offsetof(struct settings, member)

static const struct cli_option options[] = {
	{ "symbol", 's', cli_string, AT(symbol), "SYMBOL", "the function, as the operand gives it" },
	{ "stdio", 0, cli_flag, AT(stdio), NULL, "print, even on a terminal" },
	{ "stdio2", 0, cli_flag, AT(stdio), NULL, "the same" },
	{ "tui", 0, cli_unflag, AT(stdio), NULL, "browse, if this is a terminal (the default)" },
	{ "show-nr-samples", 'n', cli_flag, AT(show_samples), NULL, "show counts of samples instead of shares" },
	{ "show-total-period", 0, cli_flag, AT(show_period), NULL, "show periods instead of shares" },
	{ "percent-limit", 0, cli_double, AT(percent_limit), "PERCENT", "leave out functions below this share" },
	{ "print-line", 'l', cli_ignore, 0, NULL, "sum up by source line, as it always does" },
	{ "skip-missing", 0, cli_ignore, 0, NULL, "go on past functions without code, as it always does" },
	{ 0 }
};

/* By any of its names: mangled, with its signature, without, or that of the function that it was split from. */
static bool is_called(struct symbolizer *symbolizer, const struct function *function, const char *symbol)
{
	g_autofree char *bare = demangle(function->linkage_name);
	g_autoptr(GString) whole = g_string_new(NULL);

	return strcmp(function->linkage_name, symbol) == 0 ||
	       strcmp(stable_name(whole, bare ?: function->linkage_name), symbol) == 0 ||
	       strcmp(symbolizer_name(symbolizer, function), symbol) == 0;
}

static bool is_wanted(const struct profile *profile, const struct label *label, const char *symbol)
{
	return label->function && (!symbol || is_called(profile->inputs->symbolizer, label->function, symbol));
}

static int compare_targets(const void *left, const void *right)
{
	const struct sampled_function *a = left, *b = right;

	if (a->event != b->event)
		return a->event < b->event ? -1 : 1;
	return (a->period < b->period) - (a->period > b->period);
}

static GArray *find_targets(const struct profile *profile, struct labels *labels, const struct settings *settings)
{
	GArray *targets = g_array_new(FALSE, FALSE, sizeof(struct sampled_function));
	size_t count = labels_count(labels);
	g_autofree uint64_t *periods = g_new0(uint64_t, count * profile->events->len);

	for (size_t i = 0; i < profile->rows->len; i++) {
		const struct row *row = &g_array_index(profile->rows, struct row, i);

		periods[row->event * count + labels_real(labels, row->ip)] += row->period;
	}
	for (size_t i = 0; i < count * profile->events->len; i++) {
		struct sampled_function target = { i % count, i / count, periods[i] };
		uint64_t total = g_array_index(profile->events, struct profile_event, target.event).period;

		if (target.period && 100.0 * target.period >= settings->percent_limit * total &&
		    is_wanted(profile, labels_at(labels, target.label), settings->symbol))
			g_array_append_val(targets, target);
	}
	g_array_sort(targets, compare_targets);
	return targets;
}

/* A function that has samples in an inlined copy of @symbol, or NULL. */
static const char *host_of_inlined(const struct profile *profile, const char *symbol)
{
	struct symbolizer *symbolizer = profile->inputs->symbolizer;
	g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);

	for (location_id id = 0; id < locations_count(profile->locations); id++) {
		struct frame frames[FRAMES_MAX];
		size_t count = symbolizer_lookup(symbolizer, located_location(locations_at(profile->locations, id)),
						 DETAIL_INLINES, frames);

		for (size_t i = 0; i + 1 < count; i++) {
			if (g_hash_table_add(tried, (void *)frames[i].function) &&
			    is_called(symbolizer, frames[i].function, symbol))
				return symbolizer_name(symbolizer, frames[count - 1].function);
		}
	}
	return NULL;
}

static bool fail_without_target(const struct profile *profile, struct labels *labels, const char *symbol,
				GError **error)
{
	struct suggestion suggestion = { .typed = symbol };
	const char *host = symbol ? host_of_inlined(profile, symbol) : NULL;
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *nearest = NULL;

	if (!symbol)
		return fail(error, "no function with a name has samples");
	if (host)
		return fail(error, "'%s' was inlined; annotate a function that holds it, such as '%s'", symbol, host);
	for (label_id id = 0; id < labels_count(labels); id++) {
		const struct function *function = labels_at(labels, id)->function;

		if (!function)
			continue;
		g_ptr_array_add(names, demangle(function->linkage_name) ?: g_strdup(function->linkage_name));
		suggestion_offer(&suggestion, g_ptr_array_index(names, names->len - 1));
	}
	nearest = suggestion_text(&suggestion);
	return fail(error, "no function called '%s' has samples%s", symbol, nearest);
}

static bool print_target(struct output *output, const struct profile *profile, struct labels *labels,
			 const struct sampled_function *target, const struct settings *settings, GError **error)
{
	const struct label *label = labels_at(labels, target->label);
	struct annotation_heading heading = {
		labels_name(labels, target->label), label->object->name,
		g_array_index(profile->events, struct profile_event, target->event).name
	};
	OWNED(annotation)
	annotation =
		annotation_create(profile, target->event, label->object, label->function, &settings->annotation, error);

	if (!annotation) {
		g_prefix_error(error, "cannot annotate '%s' in %s: ", heading.function, heading.object);
		return false;
	}
	annotation_print(output, annotation, heading,
			 settings->show_period	  ? SHOW_PERIOD
			 : settings->show_samples ? SHOW_SAMPLES
						  : SHOW_PERCENT);
	output_end_line(output);
	return true;
}

/* Fails only if nothing could be shown. What else could not is said once for each object. */
static bool print_targets(const struct profile *profile, struct labels *labels, const GArray *targets,
			  const struct settings *settings, GError **error)
{
	OWNED(output) output = output_create();
	g_autoptr(GHashTable) failed = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) failures = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
	bool shown = false;

	for (size_t i = 0; i < targets->len && !output->closed; i++) {
		const struct sampled_function *target = &g_array_index(targets, struct sampled_function, i);
		GError *failure = NULL;

		if (print_target(output, profile, labels, target, settings, &failure))
			shown = true;
		else if (g_hash_table_add(failed, (void *)labels_at(labels, target->label)->object))
			g_ptr_array_add(failures, failure);
		else
			g_error_free(failure);
	}
	if (!output_finish(output, error))
		return false;
	if (!shown)
		g_propagate_error(error, g_ptr_array_steal_index(failures, 0));
	for (size_t i = 0; i < failures->len; i++)
		say_error(g_ptr_array_index(failures, i));
	return shown;
}

static bool annotate(const struct input_opts *input_opts, const struct settings *settings, GError **error)
{
	OWNED(inputs) inputs = inputs_create(input_opts, error);
	const struct profile_opts needs = { .nameless_kernel = settings->symbol && !input_opts->vmlinux };
	struct profile *profile = inputs ? profile_load(inputs, &needs, error) : NULL;

	if (!profile)
		return false;

	OWNED(snapshot) snapshot = snapshot_create(profile);
	g_autoptr(GArray) targets = find_targets(profile, snapshot->labels, settings);
	bool prints = settings->stdio || settings->show_samples || settings->show_period || !browser_is_usable();

	if (!targets->len && needs.nameless_kernel) {
		profile->opts.nameless_kernel = false;
		labels_destroy(snapshot->labels);
		snapshot->labels = labels_create(profile);
		g_array_unref(targets);
		targets = find_targets(profile, snapshot->labels, settings);
	}
	if (!targets->len)
		return fail_without_target(profile, snapshot->labels, settings->symbol, error);
	if (prints ? !print_targets(profile, snapshot->labels, targets, settings, error)
		   : !browse_functions(snapshot, targets, &settings->annotation, error))
		return false;
	warn_if_distorted(profile);
	return true;
}

int annotate_command(int argc, char **argv)
{
	struct settings settings = { 0 };
	struct input_opts input_opts = { 0 };
	const struct cli_command command = {
		.name = "rep annotate",
		.usage = "[OPTION...] [SYMBOL]",
		.summary = "Show the source and instructions of a function, with each one's share of its samples.",
		.examples = "rep annotate parse_line\nrep annotate --source-prefix /build/app=$HOME/app parse_line",
		.groups = (const struct cli_group[]){ { "Annotation", options, &settings },
						      { NULL, annotation_options, &settings.annotation },
						      { "Input", input_options, &input_opts },
						      { 0 } },
		.takes_operands = true,
	};
	char **operands = cli_parse(&command, argc, argv);
	g_autoptr(GError) error = NULL;
	bool done;

	if (operands[0] && (operands[1] || settings.symbol))
		cli_usage_error(&command, "give one symbol");
	settings.symbol = operands[0] ?: settings.symbol;
	done = annotate(&input_opts, &settings, &error);
	annotation_opts_deinit(&settings.annotation);
	input_opts_deinit(&input_opts);
	return done ? 0 : say_error(error);
}
