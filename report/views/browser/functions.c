/* rep annotate on a terminal. */
#include "report/views/browser/browser.h"
#include "report/views/browser/listing.h"

static GPtrArray *describe_functions(const struct snapshot *snapshot, const GArray *functions)
{
	GPtrArray *choices = g_ptr_array_new_with_free_func(g_free);

	for (size_t i = 0; i < functions->len; i++) {
		const struct sampled_function *function = &g_array_index(functions, struct sampled_function, i);
		const struct profile_event *event =
			&g_array_index(snapshot->profile->events, struct profile_event, function->event);

		g_ptr_array_add(choices,
				g_strdup_printf("%6.2f%% of %s  %-20s  %s", 100.0 * function->period / event->period,
						event->name, labels_at(snapshot->labels, function->label)->object->name,
						labels_name(snapshot->labels, function->label)));
	}
	return choices;
}

static void browse_chosen(struct listings *listings, struct screen *screen, struct snapshot *snapshot,
			  const GArray *functions)
{
	g_autoptr(GPtrArray) choices = describe_functions(snapshot, functions);

	for (int chosen = 0; (chosen = dialog_choose(screen, "Functions", choices, chosen)) >= 0;)
		listings_browse(listings, screen, snapshot, g_array_index(functions, struct sampled_function, chosen),
				NULL);
}

bool browse_functions(struct snapshot *snapshot, const GArray *functions, const struct annotation_opts *annotation,
		      GError **error)
{
	OWNED(listings) listings = listings_create(annotation);
	OWNED(screen) screen = screen_create(error);

	if (!screen)
		return false;
	if (functions->len > 1)
		browse_chosen(listings, screen, snapshot, functions);
	else if (!listings_browse(listings, screen, snapshot, g_array_index(functions, struct sampled_function, 0),
				  error))
		return false;
	if (listings_are_busy(listings))
		screen_exit(screen);
	return true;
}
