#include "report/views/table/sort_keys.h"

#include "common/cli/escape.h"
#include "common/cli/text.h"
#include "common/objects/path_text.h"
#include "format/nanoseconds.h"
#include "report/views/raw/data_source.h"

#include <inttypes.h>

static const char *text_of(uint64_t value)
{
	return (const char *)(uintptr_t)value;
}

static uint64_t keep_text(GString *text)
{
	const char *kept = g_intern_string(text->str);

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

	if (context->opts.verbose)
		g_string_append_printf(out, "%-#18" PRIx64 " ",
				       label->function ? label->function->start : label->offset);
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

static void format_time(struct key_context *context, uint64_t value, GString *out)
{
	if (context->opts.nanoseconds)
		text_fixed(out, value, 9, 0);
	else
		text_fixed(out, value / NS_PER_US, 6, 0);
}

static void format_size(struct key_context *context, uint64_t value, GString *out)
{
	if (value)
		format_number(context, value, out);
	else
		text_string(out, "unknown");
}

static const struct value_kind text = { format_text, compare_texts };
static const struct value_kind long_text = { format_text, compare_texts, .ragged = true };
static const struct value_kind field_text = { format_text, compare_texts, .right_aligned = true };
static const struct value_kind label = { format_label, compare_labels, .ragged = true };
static const struct value_kind number = { format_number }, cycles = { format_cycles }, cpu = { format_cpu };
static const struct value_kind seconds = { format_time }, size = { format_size, .right_aligned = true };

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

static const struct located *site_place(const struct key_context *context, struct site site)
{
	return locations_at(context->profile->locations, site.location);
}

/* The one that holds any inlined functions there. NULL for code without a name. */
static const struct function *site_function(const struct key_context *context, struct site site)
{
	return labels_at(context->labels, site_label(context, real_site(context, site.location)))->function;
}

static uint64_t site_object(struct key_context *context, struct site site)
{
	if (!context->opts.verbose)
		return (uintptr_t)site_place(context, site)->object->name;

	GString *out = g_string_new(NULL);

	object_path_describe(out, site_place(context, site)->object);
	return keep_text(out);
}

static uint64_t site_size(struct key_context *context, struct site site)
{
	const struct function *function = labels_at(context->labels, site_label(context, site))->function;

	return function ? function->size : 0;
}

static uint64_t site_symbol_offset(struct key_context *context, struct site site)
{
	const struct located *place = site_place(context, site);
	const struct function *function = site_function(context, site);
	GString *out = g_string_new(NULL);

	g_string_printf(out, "[%c] %s", mode_letter(place->mode),
			labels_name(context->labels, site_label(context, real_site(context, site.location))));
	if (function)
		g_string_append_printf(out, "+0x%" PRIx64, place->offset - function->start);
	return keep_text(out);
}

static bool append_file(struct key_context *context, struct site site, GString *out)
{
	const char *path = labels_frames(context->labels, site.location)[site.frame].file;
	const char *slash = path && !context->opts.full_source_paths ? strrchr(path, '/') : NULL;

	path = slash ? slash + 1 : path;
	if (path)
		escape_append(out, path, strlen(path));
	return path != NULL;
}

static uint64_t site_file(struct key_context *context, struct site site)
{
	GString *out = g_string_new(NULL);

	append_file(context, site, out);
	return keep_text(out);
}

static uint64_t site_line(struct key_context *context, struct site site)
{
	const struct located *place = site_place(context, site);
	const struct function *function = site_function(context, site);
	GString *out = g_string_new(NULL);

	if (append_file(context, site, out)) {
		text_char(out, ':');
		text_unsigned(out, labels_frames(context->labels, site.location)[site.frame].line, 0);
	} else if (function) {
		g_string_printf(out, "%s+%" PRIu64, symbolizer_name(context->labels->symbolizer, function),
				place->offset - function->start);
	} else {
		g_string_printf(out, "%s[%" PRIx64 "]", place->object->name, place->offset);
	}
	return keep_text(out);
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
	return keep_text(out);
}

static uint64_t row_comm_stem(struct key_context *context, const struct row *row, const struct table_column *column)
{
	GString *out = g_string_new(NULL);

	for (const char *next = profile_text(context->profile, row, column->column); *next; next++)
		if (!g_ascii_isdigit(*next))
			text_char(out, *next);
		else if (!g_ascii_isdigit(next[1]))
			text_string(out, "<N>");
	return keep_text(out);
}

static uint64_t row_parent(struct key_context *context, G_GNUC_UNUSED const struct row *row,
			   G_GNUC_UNUSED const struct table_column *column)
{
	return (uintptr_t)g_intern_string(context->parent == NO_ID ? "[other]"
								   : labels_name(context->labels, context->parent));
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
	return (uintptr_t)g_intern_static_string(shown);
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
	return keep_text(out);
}

static uint64_t row_state(struct key_context *context, const struct row *row, const struct table_column *column)
{
	return (uintptr_t)g_intern_static_string(row_value(context, row, column) ? "waiting" : "running");
}

const struct sort_key sort_keys[] = {
	{ "pid", "    Pid:Command", &text, COLUMN_TID, row_task, .shows_comm = true },
	{ "tid", "    Tid:Command", &text, COLUMN_TID, row_task, .shows_comm = true },
	{ "tgid", "   Tgid:Command", &text, COLUMN_PID, row_task, .shows_comm = true },
	{ "comm", "Command", &text, COLUMN_COMM, row_value },
	{ "comm_nodigit", "CommandNoDigit", &text, COLUMN_COMM, row_comm_stem },
	{ "dso", "Shared Object", &text, .of_site = site_object },
	{ "symbol", "Symbol", &label, .of_site = site_symbol },
	{ "symoff", "Symbol Offset", &long_text, .of_site = site_symbol_offset },
	{ "symbol_size", "Symbol size", &size, .of_site = site_size },
	{ "parent", "Parent symbol", &text, COLUMN_COMM, row_parent },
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
	{ 0 },
};

const struct sort_key sort_key_of_fields = { "", NULL, &field_text, .of_row = row_value };
