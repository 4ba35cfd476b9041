/* What the keys of the browser's table do. They are perf's, where perf has one. */
#include "report/views/browser/state.h"

#define KEYS_MAX 4

struct action {
	int keys[KEYS_MAX];
	const char *key_names, *help;
	void (*run)(struct browser *browser);
	bool needs_line; /* such an action is also in the menu */
};

static const struct outline_line *current_line(const struct browser *browser)
{
	return browser->outline && browser->outline->histogram ? outline_line(browser->outline, browser->pane.cursor)
							       : NULL;
}

static void sift(void *pointer)
{
	struct browser *browser = pointer;

	outline_sift(browser->outline, &browser->sieve);
}

static void apply_sieve(struct browser *browser)
{
	browser->pane.cursor = 0;
	if (browser->outline)
		browser_work(browser, sift);
}

static void apply_scope(struct browser *browser)
{
	browser->pane.cursor = 0;
	if (browser->snapshot)
		browser_rebuild(browser);
}

static void open_line(struct browser *browser, bool all)
{
	const struct outline_line *line = current_line(browser);

	branches_open(browser->outline->branches, line->entry, line->branch, all);
	outline_relist(browser->outline);
}

static void open_hot_path(void *browser)
{
	open_line(browser, false);
}

static void open_whole_line(void *browser)
{
	open_line(browser, true);
}

static void open_every_line(void *pointer)
{
	struct browser *browser = pointer;
	struct outline *outline = browser->outline;

	for (size_t i = 0; i < outline->entries->len; i++) {
		const struct entry *entry = outline->entries->pdata[i];

		if (outline_percent(outline, entry) >= browser->report->opts.graph.least_percent)
			branches_open(outline->branches, entry, NULL, true);
	}
	outline_relist(outline);
}

static bool has_stacks(struct browser *browser)
{
	if (!browser->outline->branches)
		browser_notify(browser, "There are no call graphs; record with -g");
	return browser->outline->branches != NULL;
}

static void move_to_entry(struct browser *browser, const struct entry *entry)
{
	const struct outline_line *line;

	for (browser->pane.cursor = 0; (line = current_line(browser)) && line->entry != entry;)
		browser->pane.cursor++;
}

/* False if there was nothing to close. */
static bool close_line(struct browser *browser)
{
	const struct outline_line *line = current_line(browser);
	struct branch_node *branch = line ? outline_branch(browser->outline, line) : NULL;

	if (!branch || !branch->is_open || !branch_can_open(branch))
		return false;
	branch->is_open = false;
	browser->pane.cursor -= line->frame;
	outline_relist(browser->outline);
	return true;
}

static void toggle(struct browser *browser)
{
	if (has_stacks(browser) && !close_line(browser))
		browser_work(browser, open_hot_path);
}

static void expand(struct browser *browser)
{
	if (has_stacks(browser))
		browser_work(browser, open_whole_line);
}

static void collapse(struct browser *browser)
{
	move_to_entry(browser, current_line(browser)->entry);
	close_line(browser);
}

static void expand_all(struct browser *browser)
{
	const struct entry *entry = current_line(browser)->entry;

	if (has_stacks(browser))
		browser_work(browser, open_every_line);
	move_to_entry(browser, entry);
}

static void collapse_all(struct browser *browser)
{
	struct outline *outline = browser->outline;
	const struct entry *entry = current_line(browser)->entry;

	for (size_t i = 0; i < outline->entries->len; i++) {
		struct branch_node *root =
			outline_branch(outline, &(struct outline_line){ outline->entries->pdata[i] });

		if (root)
			root->is_open = false;
	}
	outline_relist(outline);
	move_to_entry(browser, entry);
}

/* An inlined function is annotated as part of the one that holds it. */
static void annotate(struct browser *browser)
{
	const struct outline_line *line = current_line(browser);
	struct labels *labels = browser->snapshot->labels;
	struct site site;

	if (!outline_site(browser->outline, line, &site) ||
	    (!line->branch && !outline_sorts_by(browser->outline, "symbol"))) {
		browser_notify(browser, "This line is not a function");
		return;
	}

	label_id label = labels_real(labels, site.location);

	if (labels_at(labels, label)->function)
		listings_browse(browser->listings, browser->screen, browser->snapshot,
				(struct sampled_function){ label, browser->outline->histogram->opts.events[0] }, NULL);
	else
		browser_notify(browser, "This code has no name; rep check says why");
}

struct thread_weight {
	const char *comm;
	uint32_t tid;
	uint64_t period;
};

static int heavier_first(gconstpointer left, gconstpointer right)
{
	const struct thread_weight *a = left, *b = right;

	return (a->period < b->period) - (a->period > b->period);
}

static GArray *weigh_threads(const struct profile *profile, uint32_t event)
{
	GArray *threads = g_array_new(FALSE, TRUE, sizeof(struct thread_weight));
	struct pair_table indices = { 0 };

	for (size_t i = 0; i < profile->rows->len; i++) {
		const struct row *row = &g_array_index(profile->rows, struct row, i);

		if (row->event != event)
			continue;

		uint32_t tid = profile_value(profile, row, COLUMN_TID), index = pair_table_intern(&indices, tid, 0);
		struct thread_weight *thread =
			&g_array_index(g_array_set_size(threads, indices.count), struct thread_weight, index);

		*thread = (struct thread_weight){ profile_text(profile, row, COLUMN_COMM), tid,
						  thread->period + row->period };
	}
	pair_table_deinit(&indices);
	g_array_sort(threads, heavier_first);
	return threads;
}

static void choose_thread(struct browser *browser)
{
	const struct histogram *histogram = browser->outline->histogram;
	g_autoptr(GArray) weights = weigh_threads(browser->snapshot->profile, histogram->opts.events[0]);
	const struct thread_weight *threads = (const struct thread_weight *)weights->data;
	g_autoptr(GPtrArray) choices = g_ptr_array_new_with_free_func(g_free);

	for (size_t i = 0; i < weights->len; i++)
		g_ptr_array_add(choices,
				g_strdup_printf("%6.2f%%  %7d  %s", histogram_share(histogram, 0, threads[i].period),
						(int)threads[i].tid, threads[i].comm));

	int chosen = dialog_choose(browser->screen, "Threads", choices, 0);

	if (chosen < 0)
		return;
	browser->scope.comm = threads[chosen].comm;
	browser->scope.tid = threads[chosen].tid;
	apply_scope(browser);
}

static void leave_thread(struct browser *browser)
{
	browser->scope = (struct scope){ browser->scope.group, NULL, NO_ID };
	apply_scope(browser);
}

/* A line of a table by command stands for all the threads of that name. */
static void zoom_thread(struct browser *browser)
{
	const struct profile *profile = browser->snapshot->profile;
	const struct row *row = histogram_row(browser->outline->histogram, current_line(browser)->entry);
	bool by_thread = outline_sorts_by(browser->outline, "pid") || outline_sorts_by(browser->outline, "tid");

	if (browser->scope.comm) {
		leave_thread(browser);
	} else if (by_thread || outline_sorts_by(browser->outline, "comm")) {
		browser->scope.comm = profile_text(profile, row, COLUMN_COMM);
		browser->scope.tid = by_thread ? profile_value(profile, row, COLUMN_TID) : NO_ID;
		apply_scope(browser);
	} else {
		choose_thread(browser);
	}
}

static bool has_objects(struct browser *browser)
{
	bool has = browser->outline && outline_has_objects(browser->outline);

	if (browser->outline && !has)
		browser_notify(browser, "The table has no objects; sort by dso or sym");
	return has;
}

static void zoom_object(struct browser *browser)
{
	struct site site;

	if (!has_objects(browser) || !outline_site(browser->outline, current_line(browser), &site))
		return;
	browser->sieve.object =
		browser->sieve.object
			? NULL
			: locations_at(browser->snapshot->profile->locations, site.location)->object->name;
	browser->sieve.kernel_only = false;
	apply_sieve(browser);
}

static void zoom_kernel(struct browser *browser)
{
	if (!has_objects(browser))
		return;
	browser->sieve.object = NULL;
	browser->sieve.kernel_only = !browser->sieve.kernel_only;
	apply_sieve(browser);
}

static void zoom_out(struct browser *browser)
{
	struct sieve *sieve = &browser->sieve;

	if (sieve->search) {
		g_clear_pointer(&sieve->search, g_free);
		apply_sieve(browser);
	} else if (sieve->object || sieve->kernel_only) {
		*sieve = (struct sieve){ .least_percent = sieve->least_percent };
		apply_sieve(browser);
	} else if (browser->scope.comm) {
		leave_thread(browser);
	}
}

static void close_or_zoom_out(struct browser *browser)
{
	const struct outline_line *line = current_line(browser);

	if (close_line(browser))
		return;
	if (!line || !line->depth)
		zoom_out(browser);
	else
		while (current_line(browser)->depth >= line->depth || current_line(browser)->frame)
			browser->pane.cursor--;
}

static void search(struct browser *browser)
{
	g_autofree char *text = dialog_ask(browser->screen, "Symbol to show: ");

	if (!text)
		return;
	g_free(browser->sieve.search);
	browser->sieve.search = *text ? g_steal_pointer(&text) : NULL;
	apply_sieve(browser);
}

static void limit_percent(struct browser *browser)
{
	g_autofree char *text = dialog_ask(browser->screen, "Hide entries under this percentage: ");

	if (text && cli_double(&browser->sieve.least_percent, text, NULL))
		apply_sieve(browser);
	else if (text)
		browser_notify(browser, "'%s' is not a percentage", text);
}

static void step_event(struct browser *browser, bool forwards)
{
	size_t count = browser->outline ? browser->outline->groups->len : 0;

	if (count < 2) {
		browser_notify(browser, "There is no other event");
		return;
	}
	browser->scope.group = (browser->scope.group + (forwards ? 1 : count - 1)) % count;
	apply_scope(browser);
}

static void next_event(struct browser *browser)
{
	step_event(browser, true);
}

static void previous_event(struct browser *browser)
{
	step_event(browser, false);
}

static void freeze(struct browser *browser)
{
	browser->is_frozen = browser->live && !browser->is_frozen;
}

static void quit(struct browser *browser)
{
	browser->has_quit = true;
}

static void show_menu(struct browser *browser);
static void show_help(struct browser *browser);

static void toggle_or_show_menu(struct browser *browser)
{
	if (current_line(browser))
		(browser->outline->branches ? toggle : show_menu)(browser);
}

static const struct action actions[] = {
	{ { 'a' }, "a", "Annotate the function", annotate, true },
	{ { 't' }, "t", "Zoom into or out of the thread", zoom_thread, true },
	{ { 'T' }, "T", "Choose a thread to zoom into", choose_thread, true },
	{ { 'd' }, "d", "Zoom into or out of the object (DSO)", zoom_object, true },
	{ { '+' }, "+", "Expand or collapse callers and callees", toggle, true },
	{ { 'e' }, "e", "Expand all under the line", expand, true },
	{ { 'c' }, "c", "Collapse the entry", collapse, true },
	{ { 'E' }, "E", "Expand all entries", expand_all, true },
	{ { 'C' }, "C", "Collapse all entries", collapse_all, true },
	{ { KEY_RETURN, KEY_RIGHT },
	  "Enter, Right",
	  "As +, or the menu if there are no call graphs",
	  toggle_or_show_menu },
	{ { KEY_LEFT }, "Left", "Collapse, go to the parent, or zoom out", close_or_zoom_out },
	{ { KEY_ESCAPE }, "Esc", "Zoom out", zoom_out },
	{ { 'k' }, "k", "Zoom into or out of the kernel", zoom_kernel },
	{ { '/' }, "/", "Search: show the symbols that contain a text", search },
	{ { 'L' }, "L", "Hide entries under a percentage", limit_percent },
	{ { '\t' }, "Tab", "Next event", next_event },
	{ { KEY_BTAB }, "Shift-Tab", "Previous event", previous_event },
	{ { 'f' }, "f", "Freeze rep top, or go on", freeze },
	{ { 'm' }, "m", "Menu for the line", show_menu },
	{ { '?', 'h', KEY_F(1) }, "?, h, F1", "These keys", show_help },
	{ { 'q', KEY_EXIT }, "q, Ctrl-C", "Quit", quit },
};

static void show_menu(struct browser *browser)
{
	g_autoptr(GPtrArray) choices = g_ptr_array_new_with_free_func(g_free);

	for (const struct action *action = actions; action->needs_line; action++)
		g_ptr_array_add(choices, g_strdup_printf("%s  %s", action->key_names, action->help));

	int chosen = current_line(browser) ? dialog_choose(browser->screen, "Menu", choices, 0) : -1;

	if (chosen >= 0)
		actions[chosen].run(browser);
}

static void show_help(struct browser *browser)
{
	g_autoptr(GString) text =
		g_string_new("Up, Down      Move; also PgUp, PgDn, Space, Home, End, and < > sideways");

	for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
		g_string_append_printf(text, "\n%-14s%s", actions[i].key_names, actions[i].help);
	dialog_show(browser->screen, "Keys", text->str);
}

void browser_act(struct browser *browser, int key)
{
	for (const struct action *action = actions; action < actions + G_N_ELEMENTS(actions); action++)
		for (size_t i = 0; i < KEYS_MAX && action->keys[i]; i++)
			if (action->keys[i] == key && (!action->needs_line || current_line(browser)))
				action->run(browser);
}
