#include "report/views/browser/listing.h"

#include "common/cli/escape.h"
#include "common/cli/text.h"
#include "report/views/browser/task.h"

#define MEASURE_WIDTH 8
#define LOADING_POLL_MS 20

static const char help[] = "Up, Down, PgUp, PgDn, Space, Home, End   Move\n"
			   "< >               Scroll sideways\n"
			   "H                 Go to the hottest instruction\n"
			   "Tab, Shift-Tab    Go to the next hottest, or back\n"
			   "Enter, Right      Follow a jump within the function\n"
			   "s                 Show or hide the source\n"
			   "t                 Show samples or percentages\n"
			   "/                 Search\n"
			   "n                 Search again\n"
			   "q, Esc, Left      Go back";

struct listing {
	const struct annotation_opts *opts;
	struct snapshot *snapshot;
	uint32_t event;
	struct label label;
	struct task *task;
	struct annotation *annotation; /* or `error`, once the task is done */
	GError *error;

	struct pane pane;
	GPtrArray *shown, *hottest; /* struct annotation_line; the second has those with samples, by period */
	size_t hot_rank;
	bool hides_source, shows_samples;
	char *sought;
};

struct listings {
	const struct annotation_opts *opts;
	GPtrArray *unfinished;
};

static void listing_destroy(void *pointer)
{
	struct listing *listing = pointer;

	task_destroy(listing->task);
	annotation_destroy(listing->annotation);
	snapshot_destroy(listing->snapshot);
	g_clear_error(&listing->error);
	g_ptr_array_unref(listing->shown);
	g_ptr_array_unref(listing->hottest);
	g_free(listing->sought);
	g_free(listing);
}

struct listings *listings_create(const struct annotation_opts *opts)
{
	struct listings *listings = g_new(struct listings, 1);

	listings->opts = opts;
	listings->unfinished = g_ptr_array_new_with_free_func(listing_destroy);
	return listings;
}

void listings_destroy(struct listings *listings)
{
	if (!listings)
		return;
	g_ptr_array_unref(listings->unfinished);
	g_free(listings);
}

bool listings_are_busy(struct listings *listings)
{
	for (size_t i = listings->unfinished->len; i--;)
		if (task_wait(((struct listing *)listings->unfinished->pdata[i])->task, 0))
			g_ptr_array_remove_index(listings->unfinished, i);
	return listings->unfinished->len > 0;
}

static void annotate(void *pointer)
{
	struct listing *listing = pointer;

	listing->annotation = annotation_create(listing->snapshot->profile, listing->event, listing->label.object,
						listing->label.function, listing->opts, &listing->error);
}

static int compare_heat(gconstpointer left, gconstpointer right)
{
	const struct annotation_line *a = *(void *const *)left, *b = *(void *const *)right;

	return (a->period < b->period) - (a->period > b->period);
}

static void choose_lines(struct listing *listing)
{
	GArray *lines = listing->annotation->lines;

	g_ptr_array_set_size(listing->shown, 0);
	g_ptr_array_set_size(listing->hottest, 0);
	for (size_t i = 0; i < lines->len; i++) {
		struct annotation_line *line = &g_array_index(lines, struct annotation_line, i);

		if (line->kind == ANNOTATION_INSTRUCTION || !listing->hides_source)
			g_ptr_array_add(listing->shown, line);
		if (line->kind == ANNOTATION_INSTRUCTION && line->samples)
			g_ptr_array_add(listing->hottest, line);
	}
	g_ptr_array_sort(listing->hottest, compare_heat);
	listing->pane.count = listing->shown->len;
}

static void centre_on(struct listing *listing, size_t index)
{
	listing->pane.cursor = index;
	listing->pane.top = index - MIN(index, (size_t)LINES / 2);
}

static void go_to_hot(struct listing *listing, size_t rank)
{
	unsigned index;

	if (!listing->hottest->len)
		return;
	listing->hot_rank = rank % listing->hottest->len;
	g_ptr_array_find(listing->shown, listing->hottest->pdata[listing->hot_rank], &index);
	centre_on(listing, index);
}

static enum style paint_line(void *pointer, size_t index, GString *text)
{
	const struct listing *listing = pointer;
	const struct annotation_line *line = listing->shown->pdata[index];
	double percent = annotation_percent(listing->annotation, line);

	if (!line->samples || line->repeated)
		text_repeat(text, ' ', MEASURE_WIDTH);
	else if (listing->shows_samples)
		text_unsigned(text, line->samples, MEASURE_WIDTH);
	else
		text_percent(text, percent, MEASURE_WIDTH - 1);
	if (line->kind == ANNOTATION_SOURCE) {
		g_string_append_printf(text, "  %s  %s", line->place, line->text);
		return STYLE_SOURCE;
	}
	g_string_append_printf(text, "      %" G_GINT64_MODIFIER "x:  %s", line->vaddr, line->text);
	return style_of_percent(percent);
}

static void find_next(struct listing *listing)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t step = 1; listing->sought && step <= listing->pane.count; step++) {
		size_t index = (listing->pane.cursor + step) % listing->pane.count;

		paint_line(listing, index, g_string_truncate(text, 0));
		if (strcasestr(text->str, listing->sought)) {
			centre_on(listing, index);
			return;
		}
	}
}

static void follow_jump(struct listing *listing)
{
	const struct annotation_line *const *lines = (const struct annotation_line *const *)listing->shown->pdata;
	uint64_t target = listing->pane.count ? lines[listing->pane.cursor]->target_vaddr : 0;

	for (size_t i = 0; target && i < listing->pane.count; i++)
		if (lines[i]->vaddr == target)
			centre_on(listing, i);
}

static void handle_key(struct listing *listing, struct screen *screen, int key)
{
	switch (key) {
	case 'H':
		go_to_hot(listing, 0);
		break;
	case '\t':
		go_to_hot(listing, listing->hot_rank + 1);
		break;
	case KEY_BTAB:
		go_to_hot(listing, listing->hot_rank + listing->hottest->len - 1);
		break;
	case KEY_RETURN:
	case KEY_RIGHT:
		follow_jump(listing);
		break;
	case 's':
		listing->hides_source = !listing->hides_source;
		choose_lines(listing);
		go_to_hot(listing, listing->hot_rank);
		break;
	case 't':
		listing->shows_samples = !listing->shows_samples;
		break;
	case '/':
		g_free(listing->sought);
		listing->sought = dialog_ask(screen, "Search: ");
		find_next(listing);
		break;
	case 'n':
		find_next(listing);
		break;
	case '?':
	case 'h':
	case KEY_F(1):
		dialog_show(screen, "Keys", help);
		break;
	default:
		pane_move(&listing->pane, key);
	}
}

static bool is_leaving(int key)
{
	return key == 'q' || key == KEY_ESCAPE || key == KEY_LEFT || key == KEY_EXIT;
}

/* False if the user leaves first. */
static bool await(struct listing *listing, struct screen *screen, const char *title)
{
	while (!task_wait(listing->task, LOADING_POLL_MS)) {
		pane_draw(&listing->pane, screen, title, NULL, paint_line, listing);
		screen_status(screen, "Reading the code and its sources; Esc goes back");
		if (is_leaving(screen_key(screen, 0)))
			return false;
	}
	return true;
}

static void browse(struct listing *listing, struct screen *screen, const char *title)
{
	const GPtrArray *notes = listing->annotation->notes;

	choose_lines(listing);
	go_to_hot(listing, 0);
	for (int key = KEY_NONE; !is_leaving(key); key = screen_key(screen, IDLE_MS)) {
		handle_key(listing, screen, key);
		pane_draw(&listing->pane, screen, title,
			  listing->shows_samples ? " Samples  Source and instructions"
						 : " Percent  Source and instructions",
			  paint_line, listing);
		screen_status(screen, notes->len ? notes->pdata[0] : "Press '?' for the keys");
	}
}

bool listings_browse(struct listings *listings, struct screen *screen, struct snapshot *snapshot,
		     struct sampled_function function, GError **error)
{
	struct listing *listing = g_new(struct listing, 1);

	*listing = (struct listing){ .opts = listings->opts,
				     .snapshot = snapshot_share(snapshot),
				     .event = function.event,
				     .label = *labels_at(snapshot->labels, function.label),
				     .shown = g_ptr_array_new(),
				     .hottest = g_ptr_array_new() };

	const char *name = labels_name(snapshot->labels, function.label), *object = listing->label.object->name;
	g_autofree char *title = g_strdup_printf("%s  %s", name, object);

	listing->task = task_start(annotate, listing);
	if (!await(listing, screen, title)) {
		g_ptr_array_add(listings->unfinished, listing);
		return true;
	}

	g_autofree char *cause = listing->error ? escape_name(listing->error->message) : NULL;

	if (!cause)
		browse(listing, screen, title);
	else if (error)
		fail(error, "cannot annotate '%s' in %s: %s", name, object, cause);
	else
		dialog_show(screen, "Cannot annotate", cause);
	listing_destroy(listing);
	return !cause;
}
