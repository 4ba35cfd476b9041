#include "report/views/browser/browser.h"

#include "report/views/browser/state.h"
#include "report/views/browser/task.h"
#include "report/views/check/warning.h"

#define PATIENCE_MS 150
#define BUSY_POLL_MS 20
#define KEYS_AHEAD_MAX 64

bool browser_is_usable(void)
{
	return screen_is_available();
}

struct profile_opts browser_needs(const struct report *report)
{
	struct profile_opts needs = report->profile;

	needs.columns |= COLUMN_BIT(COLUMN_COMM) | COLUMN_BIT(COLUMN_TID);
	return needs;
}

void browser_notify(struct browser *browser, const char *format, ...)
{
	va_list arguments;

	g_free(browser->notice);
	va_start(arguments, format);
	browser->notice = g_strdup_vprintf(format, arguments);
	va_end(arguments);
}

void browser_work(struct browser *browser, void (*work)(void *browser))
{
	OWNED(task) task = task_start(work, browser);
	int keys[KEYS_AHEAD_MAX];
	size_t count = 0;
	bool may_be_text = false;

	for (unsigned wait_ms = PATIENCE_MS; !task_wait(task, wait_ms); wait_ms = BUSY_POLL_MS) {
		screen_status(browser->screen, "Working; q quits");

		int key = screen_key(browser->screen, 0);

		may_be_text |= key == '/' || key == 'a' || key == '?';
		if (key == KEY_EXIT || (key == 'q' && !may_be_text))
			screen_exit(browser->screen);
		if (key != KEY_NONE && count < KEYS_AHEAD_MAX)
			keys[count++] = key;
	}
	while (count)
		ungetch(keys[--count]);
}

static void make_outline(void *pointer)
{
	struct browser *browser = pointer;

	outline_destroy(browser->outline);
	browser->outline = outline_create(browser->report, browser->snapshot, browser->scope);
	outline_sift(browser->outline, &browser->sieve);
}

void browser_rebuild(struct browser *browser)
{
	browser_work(browser, make_outline);
}

static void append_title(const struct browser *browser, GString *title)
{
	const struct outline *outline = browser->outline;
	const struct sieve *sieve = &browser->sieve;
	uint64_t lost = losses_total(&browser->snapshot->profile->losses);

	table_append_title(outline->histogram, title);
	if (outline->groups->len > 1)
		g_string_append_printf(title, " (%zu of %u)", browser->scope.group % outline->groups->len + 1,
				       outline->groups->len);
	if (browser->scope.comm)
		g_string_append_printf(title, ", Thread: %s", browser->scope.comm);
	if (browser->scope.comm && browser->scope.tid != NO_ID)
		g_string_append_printf(title, " (%u)", browser->scope.tid);
	if (sieve->object || sieve->kernel_only)
		g_string_append_printf(title, ", DSO: %s", sieve->object ?: "the kernel");
	if (sieve->search)
		g_string_append_printf(title, ", Search: %s", sieve->search);
	g_string_append_printf(title, ", Event count (approx.): %" G_GUINT64_FORMAT,
			       g_array_index(outline->histogram->totals, struct weight, 0).period);
	if (lost)
		g_string_append_printf(title, ", Lost: %" G_GUINT64_FORMAT, lost);
}

static bool has_open_branches(const struct browser *browser)
{
	return browser->outline && browser->outline->lines->len > browser->outline->entries->len;
}

static const char *status(const struct browser *browser)
{
	if (browser->notice)
		return browser->notice;
	if (browser->live && live_has_ended(browser->live, NULL))
		return "The recording has ended; q quits";
	if (browser->is_frozen)
		return "Frozen; f goes on";
	if (browser->live && has_open_branches(browser))
		return "Frozen while call graphs are open; C closes them";
	return "Press '?' for the keys";
}

static void draw(struct browser *browser)
{
	struct outline *outline = browser->outline;
	g_autoptr(GString) title = g_string_new(NULL), heading = g_string_new("  ");
	g_autofree char *message = screen_take_message(browser->screen);

	if (message)
		browser_notify(browser, "%s", message);
	if (outline && outline->histogram) {
		append_title(browser, title);
		table_append_headings(&outline->table, heading);
	} else {
		g_string_assign(title, outline ? "No samples" : "Collecting samples");
	}
	browser->pane.count = outline ? outline->lines->len : 0;
	pane_draw(&browser->pane, browser->screen, title->str, heading->str, outline_paint, outline);
	screen_status(browser->screen, status(browser));
}

static void follow_live(struct browser *browser)
{
	if (browser->is_frozen || has_open_branches(browser))
		return;

	struct snapshot *snapshot = live_take(browser->live, 0);

	if (!snapshot)
		return;
	snapshot_destroy(browser->snapshot);
	browser->snapshot = snapshot;
	browser_rebuild(browser);
}

static void warn(void *browser)
{
	warn_if_distorted(((struct browser *)browser)->snapshot->profile);
}

static void answer_keys(struct browser *browser)
{
	while (!browser->has_quit) {
		if (browser->live)
			follow_live(browser);
		draw(browser);

		int key = screen_key(browser->screen, IDLE_MS);

		if (key == KEY_NONE || key == KEY_RESIZE)
			continue;
		g_clear_pointer(&browser->notice, g_free);
		if (!pane_move(&browser->pane, key))
			browser_act(browser, key);
	}
}

/* Takes @snapshot. */
static bool browse(const struct report *report, const struct annotation_opts *annotation, struct snapshot *snapshot,
		   struct live *live, GError **error)
{
	OWNED(listings) listings = listings_create(annotation);
	OWNED(screen) screen = screen_create(error);
	struct browser browser = { report,
				   screen,
				   listings,
				   live,
				   .snapshot = snapshot,
				   .scope.tid = NO_ID,
				   .sieve.search = g_strdup(report->opts.symbol_filter),
				   .sieve.least_percent = report->opts.least_percent };

	if (screen && snapshot) {
		browser_rebuild(&browser);
		draw(&browser);
		refresh();
		browser_work(&browser, warn);
	}
	if (screen)
		answer_keys(&browser);
	if (live && browser.snapshot)
		warn(&browser);
	if (listings_are_busy(listings))
		screen_exit(screen);
	outline_destroy(browser.outline);
	snapshot_destroy(browser.snapshot);
	g_free(browser.sieve.search);
	g_free(browser.notice);
	return screen != NULL;
}

bool browse_recording(struct inputs *inputs, const struct report *report, const struct annotation_opts *annotation,
		      GError **error)
{
	struct profile_opts needs = browser_needs(report);
	struct profile *profile = profile_load(inputs, &needs, error);

	return profile && browse(report, annotation, snapshot_create(profile), NULL, error);
}

bool browse_live(struct live *live, const struct report *report, const struct annotation_opts *annotation,
		 GError **error)
{
	return browse(report, annotation, NULL, live, error);
}
