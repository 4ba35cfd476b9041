#include "report/views/table/sort_keys.h"

#include "common/cli/escape.h"
#include "common/cli/suggest.h"
#include "common/cli/text.h"
#include "report/model/payload_text.h"
#include "report/views/raw/data_source.h"

#define NS_PER_US 1000

static const char *text_of(uint64_t value)
{
	return (const char *)(uintptr_t)value;
}

static uint64_t keep_text(struct key_context *context, GString *text)
{
	const char *kept = sequence_table_text(&context->texts, text->str, text->len);

	g_string_free(text, TRUE);
	return (uintptr_t)kept;
}

/* How values are shown and ordered. */

static void format_text(G_GNUC_UNUSED struct key_context *context, uint64_t value, GString *out)
{
	text_string(out, text_of(value));
}

static int compare_texts(G_GNUC_UNUSED struct key_context *context, uint64_t a, uint64_t b)
{
	return strcmp(text_of(a), text_of(b));
}

static char mode_letter(enum cpu_mode mode)
{
	return "Hk.HguHH"[mode];
}

void label_append(struct labels *labels, label_id id, GString *out)
{
	const struct label *label = labels_at(labels, id);

	text_string(out, labels_name(labels, id));
	if (label->function && label->function->inlined)
		text_string(out, " (inlined)");
}

static void format_label(struct key_context *context, uint64_t value, GString *out)
{
	const struct label *label = labels_at(context->labels, value);

	text_bytes(out, (char[]){ '[', mode_letter(label->mode), ']', ' ' }, 4);
	if (label->function) {
		label_append(context->labels, value, out);
	} else {
		text_string(out, label->offset ? "0x" : "");
		text_hex_zeros(out, label->offset, 16);
	}
}

static int compare_labels(struct key_context *context, uint64_t a, uint64_t b)
{
	const struct label *first = labels_at(context->labels, a), *second = labels_at(context->labels, b);

	if (first->function && second->function)
		return strcmp(first->function->linkage_name, second->function->linkage_name);
	if (first->function || second->function)
		return first->function ? -1 : 1;
	return (first->offset > second->offset) - (first->offset < second->offset);
}

static void format_number(G_GNUC_UNUSED struct key_context *context, uint64_t value, GString *out)
{
	text_unsigned(out, value, 0);
}

static void format_cycles(struct key_context *context, uint64_t value, GString *out)
{
	if (value)
		format_number(context, value, out);
	else
		text_char(out, '-');
}

static void format_cpu(G_GNUC_UNUSED struct key_context *context, uint64_t value, GString *out)
{
	if (value == NO_ID)
		text_string(out, "-001");
	else
		text_unsigned_zeros(out, value, 3);
}

static void format_time(G_GNUC_UNUSED struct key_context *context, uint64_t value, GString *out)
{
	text_fixed(out, value / NS_PER_US, 6, 0);
}

static const struct value_kind text = { format_text, compare_texts };
static const struct value_kind long_text = { format_text, compare_texts, .ragged = true };
static const struct value_kind field_text = { format_text, compare_texts, .right_aligned = true };
static const struct value_kind label = { format_label, compare_labels, .ragged = true };
static const struct value_kind number = { format_number }, cycles = { format_cycles }, cpu = { format_cpu };
static const struct value_kind seconds = { format_time };

/* The values of keys that look at code. */

static label_id site_label(const struct key_context *context, struct site site)
{
	return labels_of(context->labels, site.location).ids[site.frame];
}

static struct site real_site(const struct key_context *context, location_id location)
{
	return (struct site){ location, labels_of(context->labels, location).count - 1 };
}

static uint64_t site_symbol(struct key_context *context, struct site site)
{
	return site_label(context, site);
}

static uint64_t site_object(struct key_context *context, struct site site)
{
	return (uintptr_t)locations_at(context->profile->locations, site.location)->object->name;
}

static void append_offset(struct key_context *context, location_id location, const char *format, GString *out)
{
	label_id id = site_label(context, real_site(context, location));
	const struct function *function = labels_at(context->labels, id)->function;
	uint64_t offset = locations_at(context->profile->locations, location)->offset;

	text_string(out, labels_name(context->labels, id));
	if (function) {
		text_string(out, format);
		text_hex(out, offset - function->start, 0);
	}
}

static uint64_t site_symbol_offset(struct key_context *context, struct site site)
{
	GString *out = g_string_new(NULL);

	g_string_printf(out, "[%c] ", mode_letter(locations_at(context->profile->locations, site.location)->mode));
	append_offset(context, site.location, "+0x", out);
	return keep_text(context, out);
}

static bool append_file(struct key_context *context, struct site site, GString *out)
{
	const char *path = labels_frames(context->labels, site.location)[site.frame].file;
	const char *base = path ? strrchr(path, '/') : NULL;

	base = base ? base + 1 : path;
	if (base)
		escape_append(out, base, strlen(base));
	return base != NULL;
}

static uint64_t site_file(struct key_context *context, struct site site)
{
	GString *out = g_string_new(NULL);

	append_file(context, site, out);
	return keep_text(context, out);
}

static uint64_t site_line(struct key_context *context, struct site site)
{
	GString *out = g_string_new(NULL);

	if (append_file(context, site, out)) {
		text_char(out, ':');
		text_unsigned(out, labels_frames(context->labels, site.location)[site.frame].line, 0);
	} else {
		append_offset(context, site.location, "+0x", out);
	}
	return keep_text(context, out);
}

const char *site_source_line(struct key_context *context, struct site site)
{
	return text_of(site_line(context, site));
}

/* The values of the other keys. */

static uint64_t row_value(struct key_context *context, const struct row *row, const struct table_column *column)
{
	return profile_value(context->profile, row, column->column);
}

static uint64_t row_task(struct key_context *context, const struct row *row, const struct table_column *column)
{
	GString *out = g_string_new(NULL);

	g_string_printf(out, "%7d:%s", (int)row_value(context, row, column),
			profile_text(context->profile, row, COLUMN_COMM));
	return keep_text(context, out);
}

static uint64_t row_object(struct key_context *context, const struct row *row, const struct table_column *column)
{
	return site_object(context, real_site(context, row_value(context, row, column)));
}

static uint64_t row_symbol(struct key_context *context, const struct row *row, const struct table_column *column)
{
	return site_symbol(context, real_site(context, row_value(context, row, column)));
}

static uint64_t row_address(struct key_context *context, const struct row *row, const struct table_column *column)
{
	return site_symbol_offset(context, real_site(context, row_value(context, row, column)));
}

static uint64_t row_line(struct key_context *context, const struct row *row, const struct table_column *column)
{
	return site_line(context, (struct site){ row_value(context, row, column) });
}

static uint64_t row_branch_flag(struct key_context *context, const struct row *row, const struct table_column *column)
{
	uint64_t flags = row_value(context, row, column);
	const char *shown = flags & BRANCH_MISPREDICTED ? "Y" : flags & BRANCH_PREDICTED ? "N" : "N/A";

	if (column->key->variant == BRANCH_ABORTED)
		shown = flags & BRANCH_ABORTED ? "A" : ".";
	else if (column->key->variant == BRANCH_IN_TRANSACTION)
		shown = flags & BRANCH_IN_TRANSACTION ? "T" : ".";
	return keep_text(context, g_string_new(shown));
}

static uint64_t row_cycles(struct key_context *context, const struct row *row, const struct table_column *column)
{
	return row_value(context, row, column) >> BRANCH_CYCLES_SHIFT;
}

static uint64_t row_weight(struct key_context *context, const struct row *row, const struct table_column *column)
{
	const struct profile_event *event = &g_array_index(context->profile->events, struct profile_event, row->event);

	return sample_weight_part(event->attr.sample_type, row_value(context, row, column), column->key->variant);
}

static uint64_t row_data_source(struct key_context *context, const struct row *row, const struct table_column *column)
{
	GString *out = g_string_new(NULL);

	column->key->describe(out, row_value(context, row, column));
	return keep_text(context, out);
}

static uint64_t row_state(struct key_context *context, const struct row *row, const struct table_column *column)
{
	return keep_text(context, g_string_new(row_value(context, row, column) ? "waiting" : "running"));
}

/* A name may be cut short, as in perf, and then means the first that it starts. */
static const struct sort_key keys[] = {
	{ "pid", "    Pid:Command", &text, COLUMN_TID, row_task },
	{ "tid", "    Tid:Command", &text, COLUMN_TID, row_task },
	{ "tgid", "   Tgid:Command", &text, COLUMN_PID, row_task },
	{ "comm", "Command", &text, COLUMN_COMM, row_value },
	{ "dso", "Shared Object", &text, .of_site = site_object },
	{ "symbol", "Symbol", &label, .of_site = site_symbol },
	{ "symoff", "Symbol Offset", &long_text, .of_site = site_symbol_offset },
	{ "srcline", "Source:Line", &text, .of_site = site_line, .detail = DETAIL_LINES },
	{ "srcfile", "Source File", &text, .of_site = site_file, .detail = DETAIL_LINES },
	{ "cpu", "CPU", &cpu, COLUMN_CPU, row_value },
	{ "cgroup", "Cgroup", &text, COLUMN_CGROUP, row_value },
	{ "host", "Host", &text, COLUMN_HOST, row_value },
	{ "file", "File", &text, COLUMN_FILE, row_value },
	{ "time", "Time", &seconds, COLUMN_TIME, row_value },
	{ "trace", "Trace output", &long_text, COLUMN_PAYLOAD, row_value },
	{ "state", "State", &text, COLUMN_WAITING, row_state },
	{ "dso_from", "Source Shared Object", &text, COLUMN_BRANCH_FROM, row_object },
	{ "dso_to", "Target Shared Object", &text, COLUMN_BRANCH_TO, row_object },
	{ "symbol_from", "Source Symbol", &label, COLUMN_BRANCH_FROM, row_symbol },
	{ "symbol_to", "Target Symbol", &label, COLUMN_BRANCH_TO, row_symbol },
	{ "addr_from", "Source Address", &text, COLUMN_BRANCH_FROM, row_address },
	{ "addr_to", "Target Address", &text, COLUMN_BRANCH_TO, row_address },
	{ "srcline_from", "From Source:Line", &text, COLUMN_BRANCH_FROM, row_line, .detail = DETAIL_LINES },
	{ "srcline_to", "To Source:Line", &text, COLUMN_BRANCH_TO, row_line, .detail = DETAIL_LINES },
	{ "mispredict", "Branch Mispredicted", &text, COLUMN_BRANCH_FLAGS, row_branch_flag },
	{ "abort", "Transaction abort", &text, COLUMN_BRANCH_FLAGS, row_branch_flag, .variant = BRANCH_ABORTED },
	{ "in_tx", "Branch in transaction", &text, COLUMN_BRANCH_FLAGS, row_branch_flag,
	  .variant = BRANCH_IN_TRANSACTION },
	{ "cycles", "Basic Block Cycles", &cycles, COLUMN_BRANCH_FLAGS, row_cycles },
	{ "symbol_daddr", "Data Symbol", &label, COLUMN_DATA, row_symbol },
	{ "dso_daddr", "Data Object", &text, COLUMN_DATA, row_object },
	{ "local_weight", "Local Weight", &number, COLUMN_WEIGHT, row_weight, .variant = WEIGHT_MAIN },
	{ "weight", "Weight", &number, COLUMN_WEIGHT, row_weight, .variant = WEIGHT_MAIN },
	{ "local_ins_lat", "Local INSTR Latency", &number, COLUMN_WEIGHT, row_weight,
	  .variant = WEIGHT_INSTRUCTION_LATENCY },
	{ "local_p_stage_cyc", "Local Pipeline Stage Cycle", &number, COLUMN_WEIGHT, row_weight,
	  .variant = WEIGHT_PIPELINE_CYCLES },
	{ "mem", "Memory access", &text, COLUMN_DATA_SOURCE, row_data_source, .describe = data_source_level },
	{ "snoop", "Snoop", &text, COLUMN_DATA_SOURCE, row_data_source, .describe = data_source_snoop },
	{ "tlb", "TLB access", &text, COLUMN_DATA_SOURCE, row_data_source, .describe = data_source_tlb },
	{ "locked", "Locked", &text, COLUMN_DATA_SOURCE, row_data_source, .describe = data_source_lock },
	{ "blocked", "Blocked", &text, COLUMN_DATA_SOURCE, row_data_source, .describe = data_source_block },
};

static const struct sort_key field_key = { "", NULL, &field_text, .of_row = row_value };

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

static bool find_column(const char *name, size_t compared, struct table_column *column)
{
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		*column = (struct table_column){ &keys[i], .heading = keys[i].heading, .column = keys[i].column };
		if (g_ascii_strncasecmp(name, keys[i].name, compared) == 0)
			return true;
	}
	for (enum measure measure = MEASURE_CHILDREN; measure < G_N_ELEMENTS(measures); measure++) {
		*column = (struct table_column){ .measure = measure, .heading = measures[measure].heading };
		if (g_ascii_strncasecmp(name, measures[measure].name, compared) == 0)
			return true;
	}
	return false;
}

static bool refuse_name(const char *name, GError **error)
{
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		suggestion_offer(&suggestion, keys[i].name);
	for (size_t i = MEASURE_CHILDREN; i < G_N_ELEMENTS(measures); i++)
		suggestion_offer(&suggestion, measures[i].name);

	g_autofree char *nearest = suggestion_text(&suggestion);

	return fail(error, "'%s' is no sort key, and no field of this recording's tracepoints%s", name, nearest);
}

static bool add_column(struct table_layout *layout, const char *name, const struct header *header, GError **error)
{
	struct table_column column;
	bool exact = find_column(name, strlen(name) + 1, &column);
	bool is_field = !exact && header && payload_field_exists(header, name);

	if (is_field) {
		const char *field = g_intern_string(name), *dot = strrchr(field, '.');

		column = (struct table_column){ &field_key, .heading = dot ? dot + 1 : field,
						.column = COLUMN_FIRST_FIELD + layout->field_count };
	} else if (!exact && !find_column(name, strlen(name), &column)) {
		return refuse_name(name, error);
	}
	for (size_t i = 0; i < layout->count; i++)
		if (layout->columns[i].heading == column.heading)
			return true;
	if (layout->count == TABLE_COLUMNS_MAX || (is_field && layout->field_count == G_N_ELEMENTS(layout->fields)))
		return fail(error, "'%s' is one column too many", name);
	if (is_field)
		layout->fields[layout->field_count++] = g_intern_string(name);
	layout->columns[layout->count++] = column;
	return true;
}

bool table_layout_add(struct table_layout *layout, const char *names, const struct header *header, GError **error)
{
	g_auto(GStrv) list = g_strsplit_set(names, ", ", -1);

	for (char **name = list; *name; name++)
		if (**name && !add_column(layout, *name, header, error))
			return false;
	return true;
}

void table_layout_ask(const struct table_layout *layout, struct profile_opts *opts)
{
	for (size_t i = 0; i < layout->count; i++) {
		const struct table_column *column = &layout->columns[i];

		if (!column->key)
			continue;
		if (column->key->of_row)
			opts->columns |= COLUMN_BIT(column->column);
		if (column->key->of_row == row_task)
			opts->columns |= COLUMN_BIT(COLUMN_COMM);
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
