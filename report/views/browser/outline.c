#include "report/views/browser/outline.h"

#include "report/views/table/graph.h"

#define INDENT 2

static bool is_in_scope(void *pointer, const struct profile *profile, const struct row *row)
{
	const struct scope *scope = pointer;

	if (scope->tid != NO_ID)
		return profile_value(profile, row, COLUMN_TID) == scope->tid;
	return profile_text(profile, row, COLUMN_COMM) == scope->comm;
}

struct outline *outline_create(const struct report *report, struct snapshot *snapshot, struct scope scope)
{
	struct outline *outline = g_new(struct outline, 1);
	struct histogram_opts opts = report->histogram;

	*outline = (struct outline){ .snapshot = snapshot_share(snapshot),
				     .scope = scope,
				     .layout = &report->layout,
				     .groups = report_groups(report, snapshot->profile),
				     .entries = g_ptr_array_new(),
				     .lines = growing_array_new(sizeof(struct outline_line)) };
	if (!outline->groups->len)
		return outline;

	const GArray *events = outline->groups->pdata[scope.group % outline->groups->len];

	opts.events = (const uint32_t *)events->data;
	opts.event_count = events->len;
	opts.keep = scope.comm ? is_in_scope : NULL;
	opts.keep_data = &outline->scope;
	outline->histogram = histogram_create(snapshot->profile, snapshot->labels, &opts);
	outline->table = table_fit(outline->histogram, &(struct table_opts){ .open_ended = true },
				   outline->histogram->entries->len);
	if (opts.graphs)
		outline->branches = branches_create(outline->histogram, report->opts.graph.callers_first == CHOICE_YES,
						    report->opts.graph.least_percent);
	return outline;
}

void outline_destroy(struct outline *outline)
{
	if (!outline)
		return;
	branches_destroy(outline->branches);
	histogram_destroy(outline->histogram);
	g_array_unref(outline->lines);
	g_ptr_array_unref(outline->entries);
	g_ptr_array_unref(outline->groups);
	snapshot_destroy(outline->snapshot);
	g_free(outline);
}

double outline_percent(const struct outline *outline, const struct entry *entry)
{
	return histogram_share(outline->histogram, 0, histogram_weights(outline->histogram, entry, 0)->children);
}

bool outline_sorts_by(const struct outline *outline, const char *key)
{
	return table_layout_find(outline->layout, key) != NULL;
}

bool outline_has_objects(const struct outline *outline)
{
	return outline_sorts_by(outline, "symbol") || outline_sorts_by(outline, "dso");
}

bool outline_site(const struct outline *outline, const struct outline_line *line, struct site *site)
{
	if (!line->branch) {
		*site = histogram_site(outline->histogram, line->entry);
		return outline_has_objects(outline);
	}
	if (line->branch->title)
		return false;

	struct step step = histogram_step(outline->histogram,
					  call_node_step(line->branch->trees, &line->branch->node, line->frame));

	*site = step.site;
	return step.label != LABEL_CUT;
}

/* The search looks at the function where the table has one, and otherwise at the whole line. */
static bool passes(struct outline *outline, const struct sieve *sieve, const struct entry *entry, GString *scratch)
{
	struct labels *labels = outline->snapshot->labels;
	struct site site = histogram_site(outline->histogram, entry);

	if (outline_percent(outline, entry) < sieve->least_percent)
		return false;
	if (sieve->object || sieve->kernel_only) {
		const struct located *located = locations_at(outline->snapshot->profile->locations, site.location);

		if (sieve->object ? !g_str_equal(located->object->name, sieve->object) : located->mode != MODE_KERNEL)
			return false;
	}
	if (!sieve->search)
		return true;
	if (outline_sorts_by(outline, "symbol"))
		return strcasestr(labels_name(labels, labels_of(labels, site.location).ids[site.frame]), sieve->search);
	table_append_entry(&outline->table, entry, g_string_truncate(scratch, 0));
	return strcasestr(scratch->str, sieve->search);
}

void outline_sift(struct outline *outline, const struct sieve *sieve)
{
	g_autoptr(GString) scratch = g_string_new(NULL);
	bool passes_all = !sieve->object && !sieve->kernel_only && !sieve->search && sieve->least_percent <= 0;

	g_ptr_array_set_size(outline->entries, 0);
	for (size_t i = 0; outline->histogram && i < outline->histogram->entries->len; i++) {
		const struct entry *entry = histogram_entry(outline->histogram, i);

		if (passes_all || passes(outline, sieve, entry, scratch))
			g_ptr_array_add(outline->entries, (gpointer)entry);
	}
	outline_relist(outline);
}

struct branch_node *outline_branch(const struct outline *outline, const struct outline_line *line)
{
	return line->branch ?: outline->branches ? branches_find(outline->branches, line->entry) : NULL;
}

/* A line, and then what it holds if it is open. Its children go on @waiting, the first of them last. */
static void list_line(struct outline *outline, struct outline_line line, GArray *waiting)
{
	const struct branch_node *branch = outline_branch(outline, &line);

	g_array_append_val(outline->lines, line);
	if (!branch || !branch->is_open)
		return;
	for (line.frame = 1; line.frame < branch->node.length; line.frame++)
		g_array_append_val(outline->lines, line);
	for (size_t i = branch->children->len; i--;)
		g_array_append_vals(waiting,
				    &(struct outline_line){ line.entry, branch->children->pdata[i], 0, line.depth + 1 },
				    1);
}

void outline_relist(struct outline *outline)
{
	g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(struct outline_line));

	g_array_set_size(outline->lines, 0);
	for (size_t i = 0; i < outline->entries->len; i++) {
		list_line(outline, (struct outline_line){ outline->entries->pdata[i] }, waiting);
		while (waiting->len)
			list_line(outline, g_array_index(waiting, struct outline_line, --waiting->len), waiting);
	}
}

const struct outline_line *outline_line(const struct outline *outline, size_t index)
{
	return index < outline->lines->len ? &g_array_index(outline->lines, struct outline_line, index) : NULL;
}

static const char *marker(const struct outline *outline, const struct outline_line *line)
{
	const struct branch_node *branch = outline_branch(outline, line);

	if (!outline->branches || line->frame || (branch && !branch_can_open(branch)))
		return "  ";
	return branch && branch->is_open ? "- " : "+ ";
}

enum style outline_paint(void *context, size_t index, GString *text)
{
	struct outline *outline = context;
	const struct outline_line *line = outline_line(outline, index);
	const struct branch_node *branch = line->branch;

	text_repeat(text, ' ', (ptrdiff_t)line->depth * INDENT);
	text_string(text, marker(outline, line));
	if (!branch) {
		table_append_entry(&outline->table, line->entry, text);
		return style_of_percent(outline_percent(outline, line->entry));
	}
	if (branch->title) {
		text_string(text, branch->title);
		return STYLE_HEADING;
	}

	size_t start = text->len;

	text_percent(text, histogram_share(outline->histogram, 0, branch->node.weight.period), 0);
	text_char(text, ' ');
	if (line->frame)
		memset(text->str + start, ' ', text->len - start);
	step_append(outline->histogram, call_node_step(branch->trees, &branch->node, line->frame), text);
	return STYLE_PLAIN;
}
