#include "report/views/table/hierarchy.h"

#define INDENT 3

/* Each level is a histogram of its own, by its keys and those above, so that Children is right on every level. */
struct level {
	struct table_layout layout;
	struct histogram *histogram;
	struct table measures, keys;
	struct sequence_table parents; /* the values of the keys above */
	GPtrArray *families;	       /* for each of those, a GPtrArray of the entries to show under it */
};

struct hierarchy {
	const struct report *report;
	struct output *output;
	struct level *levels;
	unsigned count;
	struct graph *graph;
};

/* A bit for each column that is a key of the levels from @first to before @end. */
static uint32_t keys_of_levels(const struct table_layout *layout, unsigned first, unsigned end)
{
	uint32_t keys = 0;

	for (size_t i = 0; i < layout->count; i++)
		keys |= (uint32_t)(layout->columns[i].level >= first && layout->columns[i].level < end) << i;
	return keys & table_layout_keys(layout);
}

/* The entries at @depth that agree with @entry, of @histogram, in the keys above. */
static GPtrArray *family_of(const struct hierarchy *hierarchy, unsigned depth, struct histogram *histogram,
			    const struct entry *entry)
{
	struct level *level = &hierarchy->levels[depth];
	const struct table_layout *layout = histogram->opts.layout;
	uint64_t values[TABLE_COLUMNS_MAX];
	size_t count = 0;

	for (const struct table_column *column = layout->columns; column < layout->columns + layout->count; column++)
		if (column->key && column->level < depth)
			values[count++] = histogram_value(histogram, entry, column);

	uint32_t id = sequence_table_intern(&level->parents, values, count * sizeof(*values));

	if (id == level->families->len)
		g_ptr_array_add(level->families, g_ptr_array_new());
	return level->families->pdata[id];
}

/* The columns of deeper keys stay in place, without their keys, so that a column has one index on all levels. */
static struct histogram *sum_down_to(struct level *level, unsigned depth, const struct histogram *leaves)
{
	struct histogram_opts opts = leaves->opts;

	level->layout = *opts.layout;
	for (size_t i = 0; i < level->layout.count; i++)
		if (level->layout.columns[i].level > depth)
			level->layout.columns[i].key = NULL;
	opts.layout = &level->layout;
	opts.graphs = false;
	return histogram_create(leaves->keys.profile, leaves->keys.labels, &opts);
}

static void make_level(struct hierarchy *hierarchy, unsigned depth, struct histogram *leaves, struct table_opts opts)
{
	struct level *level = &hierarchy->levels[depth];
	const struct table_layout *layout = leaves->opts.layout;

	level->histogram = depth + 1 < hierarchy->count ? sum_down_to(level, depth, leaves) : leaves;
	level->families = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	opts.elided = table_layout_keys(layout);
	level->measures = table_fit(level->histogram, &opts, 0);
	opts.elided = ~keys_of_levels(layout, depth, depth + 1);
	level->keys = table_fit(level->histogram, &opts, level->histogram->entries->len);
	for (size_t i = 0; i < level->histogram->entries->len; i++) {
		const struct entry *entry = histogram_entry(level->histogram, i);

		if (report_shows(hierarchy->report, level->histogram, entry))
			g_ptr_array_add(family_of(hierarchy, depth, level->histogram, entry), (void *)entry);
	}
}

static void print_headings(const struct hierarchy *hierarchy, const char *gap)
{
	const struct table_layout *layout = &hierarchy->report->layout;
	GString *text = hierarchy->output->text;
	g_autoptr(GString) names = g_string_new(NULL), rule = g_string_new(NULL);
	size_t indent = hierarchy->report->opts.separator ? 0 : (size_t)INDENT * (hierarchy->count - 1), widest = 0;

	for (unsigned depth = 0; depth < hierarchy->count; depth++) {
		const char *joint = depth ? " / " : "";

		for (size_t i = 0; i < layout->count; i++) {
			if (keys_of_levels(layout, depth, depth + 1) >> i & 1) {
				g_string_append_printf(names, "%s%s", joint,
						       layout->columns[i].heading +
							       strspn(layout->columns[i].heading, " "));
				joint = "+";
			}
		}
		table_append_rule(&hierarchy->levels[depth].keys, g_string_truncate(rule, 0));
		widest = MAX(widest, (size_t)INDENT * depth + rule->len);
	}
	text_padded(text, "# ", -(int)(indent + 2));
	table_append_headings(&hierarchy->levels->measures, text);
	output_printf(hierarchy->output, "%s%s\n# ", gap, names->str);
	table_append_rule(&hierarchy->levels->measures, g_string_truncate(rule, 0));
	text_repeat(text, '.', indent + rule->len);
	text_string(text, gap);
	text_repeat(text, '.', MAX(widest, names->len));
	text_string(text, "\n#\n");
}

static void print_family(const struct hierarchy *hierarchy, unsigned depth, const GPtrArray *family)
{
	struct level *level = &hierarchy->levels[depth];
	const char *separator = level->keys.opts.separator;
	struct output *output = hierarchy->output;

	for (size_t i = 0; i < family->len && !output->closed; i++) {
		const struct entry *entry = family->pdata[i];

		text_repeat(output->text, ' ', INDENT * depth + (separator ? 0 : 2));
		table_append_entry(&level->measures, entry, output->text);
		text_repeat(output->text, ' ', separator ? 0 : INDENT * (hierarchy->count - 1));
		text_string(output->text, separator ?: "  ");
		table_append_entry(&level->keys, entry, output->text);
		output_end_line(output);
		if (depth + 1 == hierarchy->count) {
			if (hierarchy->graph)
				graph_print(hierarchy->graph, entry);
			continue;
		}

		const GPtrArray *below = family_of(hierarchy, depth + 1, level->histogram, entry);

		if (!below->len && hierarchy->report->opts.least_percent > 0)
			output_printf(output, "%*sno entry >= %.2f%%\n", INDENT * (int)(depth + hierarchy->count) + 12,
				      "", hierarchy->report->opts.least_percent);
		print_family(hierarchy, depth + 1, below);
	}
}

bool hierarchy_print(const struct report *report, struct histogram *leaves, const struct table_opts *opts,
		     struct output *output)
{
	g_autofree struct level *levels = g_new0(struct level, report->layout.level_count);
	OWNED(graph) graph = graph_create(leaves, &report->opts.graph, output);
	struct hierarchy hierarchy = { report, output, levels, report->layout.level_count, graph };

	g_assert(hierarchy.count);
	for (unsigned depth = 0; depth < hierarchy.count; depth++)
		make_level(&hierarchy, depth, leaves, *opts);
	if (!leaves->keys.profile->inputs->opts->quiet)
		print_headings(&hierarchy, opts->separator ?: "  ");

	bool any_shown = levels->families->len;

	if (any_shown)
		print_family(&hierarchy, 0, levels->families->pdata[0]);
	for (unsigned depth = 0; depth < hierarchy.count; depth++) {
		if (levels[depth].histogram != leaves)
			histogram_destroy(levels[depth].histogram);
		sequence_table_deinit(&levels[depth].parents);
		g_ptr_array_unref(levels[depth].families);
	}
	return any_shown;
}
