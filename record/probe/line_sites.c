#include "record/probe/line_sites.h"

#include "common/cli/lines.h"
#include "common/objects/safe_open.h"
#include "common/symbols/clone_suffix.h"
#include "format/bisect.h"
#include "record/probe/entries.h"
#include "record/probe/unit_filter.h"

struct row {
	Dwarf_Addr address;
	const char *file;
	int line, column;
	uint32_t view;
	bool starts_statement, ends_prologue, ends_sequence;
};

struct line_table {
	Dwarf_Lines *rows;
	size_t count;
};

/* A row that is wanted, and the copy of a function that it belongs to. */
struct candidate {
	struct row row;
	Dwarf_Die function, scope;
	bool is_entry, is_cold;
};

static struct line_table line_table_of(Dwarf_Die *entry)
{
	struct line_table table = { 0 };
	Dwarf_Die unit;

	if (!dwarf_diecu(entry, &unit, NULL, NULL) || dwarf_getsrclines(&unit, &table.rows, &table.count) != 0)
		table.count = 0;
	return table;
}

static struct row row_at(const struct line_table *table, size_t index)
{
	Dwarf_Line *line = dwarf_onesrcline(table->rows, index);
	struct row row = { .file = dwarf_linesrc(line, NULL, NULL) };

	dwarf_lineaddr(line, &row.address);
	dwarf_lineno(line, &row.line);
	dwarf_linecol(line, &row.column);
	dwarf_linebeginstatement(line, &row.starts_statement);
	dwarf_lineprologueend(line, &row.ends_prologue);
	dwarf_lineendsequence(line, &row.ends_sequence);
	row.starts_statement &= row.file && row.line > 0 && !row.ends_sequence;
	return row;
}

static struct row row_with_view(const struct line_table *table, size_t index)
{
	struct row row = row_at(table, index);

	while (index-- && row_at(table, index).address == row.address)
		row.view += !row_at(table, index).ends_sequence;
	return row;
}

static size_t first_row_from(const struct line_table *table, Dwarf_Addr address)
{
	return COUNT_LEADING(i, table->count, row_at(table, i).address < address);
}

static bool is_optimized_by_gcc(Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;
	Dwarf_Die unit;
	const char *producer =
		dwarf_formstring(dwarf_attr(dwarf_diecu(entry, &unit, NULL, NULL), DW_AT_producer, &attribute));
	const char *level = producer ? g_strrstr(producer, " -O") : NULL;

	return level && g_str_has_prefix(producer, "GNU ") && level[3] != '0';
}

/* clang marks the place. With gcc it is the second row, unless optimization has mixed prologue and body. */
uint64_t prologue_end(Dwarf_Die *function)
{
	struct line_table table = line_table_of(function);
	Dwarf_Addr start, second = 0;

	if (!entry_start(function, &start) || is_optimized_by_gcc(function))
		return 0;
	for (size_t i = first_row_from(&table, start); i < table.count; i++) {
		struct row row = row_at(&table, i);

		if (dwarf_haspc(function, row.address) <= 0)
			break;
		if (row.ends_prologue)
			return row.address;
		if (!second && row.address > start)
			second = row.address;
	}
	return second;
}

/*
 * Several statements can share an address, the caller's and those of what is inlined there. A row belongs to the
 * function that starts nearest above its line.
 */
static void choose_scope(struct candidate *candidate, Dwarf_Die *entry, int depth)
{
	int tag = dwarf_tag(entry);

	if (tag != DW_TAG_lexical_block) {
		unsigned line = entry_line(entry);

		if (line <= (unsigned)candidate->row.line && same_file(entry_file(entry), candidate->row.file) &&
		    (!candidate->scope.addr || line >= entry_line(&candidate->scope)))
			candidate->scope = *entry;
	}
	FOR_EACH_CHILD(child, entry)
	{
		tag = dwarf_tag(&child);
		if (depth < ENTRY_DEPTH_MAX &&
		    (tag == DW_TAG_lexical_block ||
		     (tag == DW_TAG_inlined_subroutine && entry_covers(&child, candidate->row.address))))
			choose_scope(candidate, &child, depth + 1);
	}
}

static void add_candidate(GArray *candidates, const struct probe_image *image, struct row row, Dwarf_Die *function)
{
	const struct symbol *symbol = probe_image_function(image, row.address);
	struct candidate candidate = { row, *function };
	Dwarf_Addr start;

	if (!symbol || !entry_start(function, &start) || !probe_image_function(image, start))
		return;
	choose_scope(&candidate, function, 0);
	candidate.is_entry = candidate.scope.addr && entry_start(&candidate.scope, &start) && start == row.address &&
			     entry_line(&candidate.scope) == (unsigned)row.line;
	candidate.is_cold = symbol_is_cold(symbol->name);
	g_array_append_val(candidates, candidate);
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_lines(const struct candidate *a, const struct candidate *b)
{
	if (a->row.line != b->row.line)
		return COMPARE(a->row.line, b->row.line);
	if (a->function.addr != b->function.addr)
		return COMPARE((uintptr_t)a->function.addr, (uintptr_t)b->function.addr);
	return COMPARE((uintptr_t)a->scope.addr, (uintptr_t)b->scope.addr);
}

/* Within a line, the row that is preferred comes first. */
static int compare_candidates(const void *left, const void *right, void *by_column)
{
	const struct candidate *a = left, *b = right;

	if (compare_lines(a, b))
		return compare_lines(a, b);
	if (a->is_entry != b->is_entry)
		return b->is_entry - a->is_entry;
	if (by_column && a->row.column != b->row.column)
		return COMPARE(a->row.column, b->row.column);
	return a->is_cold != b->is_cold ? a->is_cold - b->is_cold : COMPARE(a->row.address, b->row.address);
}

static bool opens_function(struct candidate *candidate)
{
	Dwarf_Addr start;

	return candidate->scope.addr == candidate->function.addr && !candidate->row.view &&
	       entry_start(&candidate->function, &start) && start == candidate->row.address;
}

static void add_chosen(GArray *sites, const struct probe_image *image, GArray *candidates, Dwarf_Die *only_scope)
{
	const struct candidate *first = NULL;

	if (!candidates->len)
		return;

	/* That marks each copy of a statement once. Otherwise a mark may stand anywhere within a statement. */
	bool exact = is_optimized_by_gcc(&g_array_index(candidates, struct candidate, 0).function);

	g_array_sort_with_data(candidates, compare_candidates, GINT_TO_POINTER(exact));
	for (size_t i = 0; i < candidates->len; i++) {
		struct candidate *candidate = &g_array_index(candidates, struct candidate, i);

		if (!first || compare_lines(first, candidate))
			first = candidate;
		else if (!exact || first->is_entry || candidate->row.column != first->row.column)
			continue;
		if (only_scope && candidate->scope.addr != only_scope->addr)
			continue;

		struct site site = {
			.address = candidate->row.address,
			.symbol = probe_image_function(image, candidate->row.address),
			.name = entry_full_name(candidate->scope.addr ? &candidate->scope : &candidate->function),
			.inlined = candidate->scope.addr != candidate->function.addr,
			.function = candidate->function,
			.scope = candidate->scope,
			.view = candidate->row.view,
			.file = candidate->row.file,
			.line = candidate->row.line,
			.is_heading = candidate->is_entry || opens_function(candidate),
		};

		g_array_append_val(sites, site);
	}
}

void line_sites_add_in_function(GArray *sites, struct probe_image *image, struct site *entry, unsigned first,
				unsigned last)
{
	if (!site_find_scope(entry, image))
		return;

	g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
	struct line_table table = line_table_of(&entry->function);
	const char *file = entry_file(&entry->scope);
	int64_t base_line = entry_line(&entry->scope);
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(&entry->function, next, &base, &start, &end)) > 0;) {
		for (size_t i = first_row_from(&table, start); i < table.count; i++) {
			struct row row = row_at(&table, i);

			if (row.address >= end)
				break;
			if (row.starts_statement && row.line - base_line >= first && row.line - base_line <= last &&
			    same_file(row.file, file) && entry_covers(&entry->scope, row.address))
				add_candidate(candidates, image, row_with_view(&table, i), &entry->function);
		}
	}
	add_chosen(sites, image, candidates, &entry->scope);
}

static char *absolute_path(Dwarf_Die *entry, const char *file)
{
	Dwarf_Attribute attribute;
	Dwarf_Die unit;
	const char *folder = dwarf_formstring(
		dwarf_attr_integrate(dwarf_diecu(entry, &unit, NULL, NULL), DW_AT_comp_dir, &attribute));

	return g_canonicalize_filename(file, folder && g_path_is_absolute(folder) ? folder : NULL);
}

/* The unit's own pointers to the paths that match. */
static GHashTable *matching_files(Dwarf_Die *unit, const char *wanted)
{
	GHashTable *matching = g_hash_table_new(g_str_hash, g_str_equal);
	Dwarf_Files *files;
	size_t count;

	for (size_t i = 0; dwarf_getsrcfiles(unit, &files, &count) == 0 && i < count; i++) {
		const char *file = dwarf_filesrc(files, i, NULL, NULL);
		g_autofree char *absolute = file && strchr(wanted, '/') ? absolute_path(unit, file) : NULL;

		if (file && (path_has_tail(file, wanted) || (absolute && path_has_tail(absolute, wanted))))
			g_hash_table_add(matching, (char *)file);
	}
	return matching;
}

static void add_in_unit(GArray *sites, struct probe_image *image, Dwarf_Die *unit, const char *file, unsigned first,
			unsigned last)
{
	g_autoptr(GHashTable) files = matching_files(unit, file);
	struct line_table table = g_hash_table_size(files) ? line_table_of(unit) : (struct line_table){ 0 };
	g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
	g_autoptr(GArray) functions = NULL;

	for (size_t i = 0; i < table.count; i++) {
		struct row row = row_at(&table, i);

		if (!row.starts_statement || (unsigned)row.line < first || (unsigned)row.line > last ||
		    !g_hash_table_contains(files, row.file))
			continue;
		if (!functions)
			functions = unit_functions(unit);
		for (size_t j = 0; j < functions->len; j++)
			if (dwarf_haspc(&g_array_index(functions, Dwarf_Die, j), row.address) > 0)
				add_candidate(candidates, image, row_with_view(&table, i),
					      &g_array_index(functions, Dwarf_Die, j));
	}
	add_chosen(sites, image, candidates, NULL);
}

void line_sites_add_in_file(GArray *sites, struct probe_image *image, const char *file, unsigned first, unsigned last)
{
	Dwarf *dwarf = probe_image_dwarf(image);
	g_autofree char *name = g_path_get_basename(file);
	OWNED(unit_filter) filter = unit_filter_create(image, name, FILE_NAMES);
	Dwarf_Die entry;

	for (Dwarf_CU *unit = NULL; unit_next(dwarf, &unit, &entry);)
		if (!filter || unit_filter_may_have_file(filter, &entry))
			add_in_unit(sites, image, &entry, file, first, last);
}

char **site_read_source(const struct site *site, const struct site_opts *opts, char **path, GError **error)
{
	Dwarf_Die function = site->function;
	g_autofree char *built = absolute_path(&function, site->file);
	g_autoptr(GBytes) text = NULL;

	/* In the folder that the user named, the longest tail of the path that is there. */
	for (const char *tail = opts->source_folder ? built : NULL; tail && !text; tail = strchr(tail + 1, '/')) {
		g_autofree char *moved = g_build_filename(opts->source_folder, tail, NULL);

		text = safe_load(NO_ROOT, moved);
		if (text)
			*path = g_steal_pointer(&moved);
	}
	if (!text) {
		text = safe_load(NO_ROOT, built);
		if (!text) {
			fail_errno(error, "cannot read the source '%s' (name its folder with -s)", built);
			return NULL;
		}
		*path = g_steal_pointer(&built);
	}
	return lines_copy(text);
}
