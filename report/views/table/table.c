#include "report/views/table/table.h"

#include "report/output/output.h"

#define SHARE_WIDTH 8
#define COUNT_WIDTH 12

static bool is_count(enum measure measure)
{
	return measure == MEASURE_SAMPLES || measure == MEASURE_PERIOD;
}

static const struct table_column *shown_column(const struct table *table, size_t index)
{
	return table->opts.elided >> index & 1 ? NULL : &table->histogram->opts.layout->columns[index];
}

static const char *heading_of(const struct table *table, const struct table_column *column)
{
	return column->measure == MEASURE_SELF && table_layout_measures(table->histogram->opts.layout, MEASURE_CHILDREN)
		       ? "Self"
		       : column->heading;
}

static int widest_value(struct histogram *histogram, const struct table_column *column, size_t entry_count)
{
	bool of_row = column->key->of_row;
	size_t count = of_row ? histogram->contexts.count : histogram->places->len, widest = 0;
	g_autofree bool *shown = g_new0(bool, count);
	g_autoptr(GString) text = g_string_new(NULL);
	uint64_t last_value = UINT64_MAX;

	for (size_t i = 0; i < entry_count; i++)
		shown[of_row ? histogram_entry(histogram, i)->context : histogram_entry(histogram, i)->place] = true;
	/* In the order of their ids, which is that of memory, and in which equal values come in runs. */
	for (uint32_t id = 0; id < count; id++) {
		uint64_t value = shown[id] ? histogram_value(histogram, &(struct entry){ id, id }, column) : last_value;

		if (value == last_value)
			continue;
		last_value = value;
		text->len = 0;
		column->key->kind->format(&histogram->keys, value, text);
		widest = MAX(widest, text->len);
	}
	return widest;
}

struct table table_fit(struct histogram *histogram, const struct table_opts *opts, size_t entry_count)
{
	struct table table = { histogram, *opts };

	for (size_t i = 0; i < histogram->opts.layout->count; i++) {
		const struct table_column *column = shown_column(&table, i);

		if (!column)
			continue;

		int fixed = opts->widths ? (int)opts->widths[i] : 0;
		bool is_open = opts->open_ended && i + 1 == histogram->opts.layout->count && column->key &&
			       column->key != &sort_key_of_fields && !column->key->kind->right_aligned;
		int usual = column->key			? widest_value(histogram, column, is_open ? 0 : entry_count)
			    : is_count(column->measure) ? COUNT_WIDTH
							: SHARE_WIDTH;

		/* A field that this table's tracepoint lacks. */
		if (!usual && column->key == &sort_key_of_fields && entry_count) {
			table.opts.elided |= UINT32_C(1) << i;
			continue;
		}
		table.last = i;
		if (column->key)
			table.widths[i] = fixed ?: MAX(usual, (int)strlen(column->heading));
		else
			table.widths[i] = (int)histogram->opts.event_count * MAX(usual, fixed);
	}
	return table;
}

static void append_gap(const struct table *table, size_t index, GString *out)
{
	if (index < table->last)
		text_string(out, table->opts.separator ?: "  ");
}

void table_append_headings(const struct table *table, GString *out)
{
	for (size_t i = 0; i <= table->last; i++) {
		const struct table_column *column = shown_column(table, i);

		if (!column)
			continue;

		const char *heading = heading_of(table, column);

		text_padded_bytes(out, heading, strnlen(heading, table->widths[i]),
				  column->key && !column->key->kind->right_aligned ? -table->widths[i]
										   : table->widths[i]);
		append_gap(table, i, out);
	}
}

void table_append_rule(const struct table *table, GString *out)
{
	for (size_t i = 0; i <= table->last; i++) {
		if (shown_column(table, i)) {
			text_repeat(out, '.', table->widths[i]);
			append_gap(table, i, out);
		}
	}
}

static void append_measure(const struct table *table, const struct entry *entry, size_t index, GString *out)
{
	const struct histogram *histogram = table->histogram;
	enum measure measure = shown_column(table, index)->measure;
	int width = table->opts.separator ? 0 : table->widths[index] / (int)histogram->opts.event_count - 1;

	for (size_t member = 0; member < histogram->opts.event_count; member++) {
		uint64_t value = histogram_measure(histogram, entry, member, measure);
		double share = histogram_share(histogram, member, value);
		bool coloured = table->opts.colour && !is_count(measure) && share >= WARM_PERCENT;

		text_char(out, ' ');
		if (coloured)
			text_string(out, share >= HOT_PERCENT ? COLOUR_RED : COLOUR_GREEN);
		if (is_count(measure))
			text_unsigned(out, value, width);
		else
			text_percent(out, share, MAX(width - 1, 0));
		if (coloured)
			text_string(out, COLOUR_RESET);
	}
}

/* As perf does, so that a name cannot add a field. */
static void hide_separator(GString *out, size_t start, const char *separator)
{
	for (char *found = out->str + start; *separator && (found = strchr(found, *separator));)
		*found++ = *separator == '.' ? '_' : '.';
}

/* Not within a UTF-8 character. */
static void cut_at(GString *out, size_t start, size_t width)
{
	const char *value = out->str + start;

	if (out->len > start + width)
		g_string_truncate(out, (g_utf8_find_prev_char(value, value + width + 1) ?: value) - out->str);
}

static void append_cell(const struct table *table, const struct entry *entry, size_t index, uint64_t value,
			GString *out)
{
	const struct sort_key *key = shown_column(table, index)->key;
	size_t start = out->len;

	if (key)
		key->kind->format(&table->histogram->keys, value, out);
	else
		append_measure(table, entry, index, out);
	if (key && table->opts.widths && table->opts.widths[index])
		cut_at(out, start, table->widths[index]);
	if (key && table->opts.separator)
		hide_separator(out, start, table->opts.separator);

	ptrdiff_t padding = table->widths[index] - (ptrdiff_t)(out->len - start);

	if (key && key->kind->right_aligned && padding > 0) {
		text_extend(out, padding);
		memmove(out->str + start + padding, out->str + start, out->len - padding - start);
		memset(out->str + start, ' ', padding);
	} else if (index < table->last || (key && !key->kind->ragged && !table->opts.separator)) {
		text_repeat(out, ' ', padding);
	}
	append_gap(table, index, out);
}

void table_append_entry(struct table *table, const struct entry *entry, GString *out)
{
	for (size_t i = 0; i <= table->last; i++) {
		const struct table_column *column = shown_column(table, i);

		if (!column)
			continue;

		size_t start = out->len;
		uint64_t value = column->key ? histogram_value(table->histogram, entry, column)
					     : histogram_measure(table->histogram, entry, 0, column->measure);

		if (text_recall(out, &table->cells[i], value))
			continue;
		append_cell(table, entry, i, value, out);
		/* The measures of a group have more values than that one. */
		if (i < table->last && (column->key || table->histogram->opts.event_count == 1))
			text_remember(out, start, &table->cells[i], value);
	}
}

void table_append_title(const struct histogram *histogram, GString *out)
{
	const GArray *events = histogram->keys.profile->events;
	size_t count = histogram->opts.event_count;
	bool is_group = count > 1 && g_array_index(events, struct profile_event, histogram->opts.events[1]).leader ==
					     histogram->opts.events[0];
	uint64_t samples = 0;
	const char *unit = " KMGTPE";

	for (size_t i = 0; i < count; i++)
		samples += g_array_index(histogram->totals, struct weight, i).samples;
	for (; samples > 1000; unit++)
		samples /= 1000;
	g_string_append_printf(out, "Samples: %" G_GUINT64_FORMAT "%c of event%s '%s", samples, *unit,
			       count > 1 ? "s" : "", is_group ? "anon group { " : "");
	for (size_t i = 0; i < count; i++) {
		text_string(out, i ? ", " : "");
		text_string(out, g_array_index(events, struct profile_event, histogram->opts.events[i]).name);
	}
	text_string(out, is_group ? " }'" : "'");
}
