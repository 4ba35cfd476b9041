#include "report/views/table/layout.h"

#include "common/cli/suggest.h"
#include "report/model/payload_text.h"

static const struct {
	const char *name, *heading;
} measures[] = {
	[MEASURE_CHILDREN] = { "overhead_children", "Children" },
	[MEASURE_SELF] = { "overhead", "Overhead" },
	[MEASURE_KERNEL] = { "overhead_sys", "sys" },
	[MEASURE_USER] = { "overhead_us", "usr" },
	[MEASURE_SAMPLES] = { "sample", "Samples" },
	[MEASURE_PERIOD] = { "period", "Period" },
};

/* perf takes a name that is cut short for the first that it starts. For these, no key that we lack comes before. */
static const char *const shortened[] = {
	"pid", "comm", "dso", "symbol", "parent", "cpu", "srcline", "srcfile", "overhead", "sample", "period",
};

static bool find_column(const char *name, struct table_column *column)
{
	for (const struct sort_key *key = sort_keys; key->name; key++) {
		*column = (struct table_column){ key, .heading = key->heading, .column = key->column };
		if (g_ascii_strcasecmp(name, key->name) == 0)
			return true;
	}
	for (enum measure measure = MEASURE_CHILDREN; measure < G_N_ELEMENTS(measures); measure++) {
		*column = (struct table_column){ .measure = measure, .heading = measures[measure].heading };
		if (g_ascii_strcasecmp(name, measures[measure].name) == 0)
			return true;
	}
	return false;
}

static bool find_shortened(const char *name, struct table_column *column)
{
	for (size_t i = 0; i < G_N_ELEMENTS(shortened); i++)
		if (g_ascii_strncasecmp(name, shortened[i], strlen(name)) == 0)
			return find_column(shortened[i], column);
	return false;
}

static bool refuse_name(const char *name, GError **error)
{
	struct suggestion suggestion = { .typed = name };

	for (const struct sort_key *key = sort_keys; key->name; key++)
		suggestion_offer(&suggestion, key->name);
	for (size_t i = MEASURE_CHILDREN; i < G_N_ELEMENTS(measures); i++)
		suggestion_offer(&suggestion, measures[i].name);

	g_autofree char *nearest = suggestion_text(&suggestion);

	return fail(error, "'%s' is no sort key, and no field of this recording's tracepoints%s", name, nearest);
}

static const char *field_of(const struct table_layout *layout, const struct table_column *column)
{
	return column->key == &sort_key_of_fields ? layout->fields[column->column - COLUMN_FIRST_FIELD] : NULL;
}

/* One list of names, while it is added. */
struct addition {
	struct table_layout *layout;
	bool ranks;
	bool in_braces, level_started;
};

/* @field is interned, or NULL for a column that is no field. */
static bool add_column(struct addition *addition, struct table_column column, const char *field, GError **error)
{
	struct table_layout *layout = addition->layout;
	size_t index = 0;

	while (index < layout->count &&
	       (field ? field_of(layout, &layout->columns[index]) != field
		      : layout->columns[index].key != column.key || layout->columns[index].measure != column.measure))
		index++;
	if (index == layout->count) {
		if (index == TABLE_COLUMNS_MAX || (field && layout->field_count == G_N_ELEMENTS(layout->fields)))
			return fail(error, "'%s' is one column too many; a table has %d, and %zu fields of tracepoints",
				    field ?: column.heading, TABLE_COLUMNS_MAX, G_N_ELEMENTS(layout->fields));
		if (field) {
			column.column = COLUMN_FIRST_FIELD + layout->field_count;
			layout->fields[layout->field_count++] = field;
		}
		if (column.key) {
			layout->level_count += !addition->level_started;
			column.level = layout->level_count - 1;
			addition->level_started = addition->in_braces;
		}
		layout->columns[layout->count++] = column;
	}
	if (addition->ranks && !memchr(layout->ranking, (int)index, layout->ranking_count))
		layout->ranking[layout->ranking_count++] = index;
	return true;
}

static bool add_named(struct addition *addition, const char *name, const struct header *header, GError **error)
{
	struct table_column column;

	if (find_column(name, &column))
		return add_column(addition, column, NULL, error);

	g_autoptr(GPtrArray) fields = payload_fields_named(header, strcmp(name, "trace_fields") == 0 ? "*" : name);

	if (!fields->len)
		return find_shortened(name, &column) ? add_column(addition, column, NULL, error)
						     : refuse_name(name, error);
	for (size_t i = 0; i < fields->len; i++) {
		const char *field = fields->pdata[i], *dot = strrchr(field, '.');

		column = (struct table_column){ &sort_key_of_fields, .heading = dot ? dot + 1 : field };
		if (!add_column(addition, column, field, error))
			return false;
	}
	return true;
}

static bool add_list(struct addition addition, const char *names, const struct header *header, GError **error)
{
	while (*names) {
		size_t length = strcspn(names, ", {}");
		g_autofree char *name = g_strndup(names, length);

		if (length && !add_named(&addition, name, header, error))
			return false;
		if (*names == '{' || *names == '}') {
			addition.in_braces = *names == '{';
			addition.level_started = false;
		}
		names += MAX(length, 1);
	}
	return true;
}

bool table_layout_add(struct table_layout *layout, const char *names, const struct header *header, GError **error)
{
	return add_list((struct addition){ layout }, names, header, error);
}

bool table_layout_rank_by(struct table_layout *layout, const char *names, const struct header *header, GError **error)
{
	return add_list((struct addition){ layout, .ranks = true }, names, header, error);
}

static bool may_show_names(const struct table_column *column)
{
	return column->key->of_site ? strcmp(column->key->name, "dso") != 0
				    : COLUMN_BIT(column->column) & LOCATION_COLUMNS;
}

void table_layout_ask(const struct table_layout *layout, struct profile_opts *opts)
{
	opts->nameless = !opts->stacks;
	for (size_t i = 0; i < layout->count; i++) {
		const struct table_column *column = &layout->columns[i];

		if (!column->key)
			continue;
		if (column->key->of_row)
			opts->columns |= COLUMN_BIT(column->column);
		if (column->key->shows_comm)
			opts->columns |= COLUMN_BIT(COLUMN_COMM);
		if (may_show_names(column))
			opts->nameless = false;
		opts->detail = MAX(opts->detail, column->key->detail);
	}
	memcpy(opts->fields, layout->fields, sizeof(opts->fields));
}

const struct table_column *table_layout_find(const struct table_layout *layout, const char *name)
{
	for (size_t i = 0; i < layout->count; i++)
		if (layout->columns[i].key && strcmp(layout->columns[i].key->name, name) == 0)
			return &layout->columns[i];
	return NULL;
}

bool table_layout_measures(const struct table_layout *layout, enum measure measure)
{
	for (size_t i = 0; i < layout->count; i++)
		if (layout->columns[i].measure == measure)
			return true;
	return false;
}

uint32_t table_layout_keys(const struct table_layout *layout)
{
	uint32_t keys = 0;

	for (size_t i = 0; i < layout->count; i++)
		keys |= (uint32_t)(layout->columns[i].key != NULL) << i;
	return keys;
}
