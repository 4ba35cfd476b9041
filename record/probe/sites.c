#include "record/probe/sites.h"

#include "common/cli/message.h"
#include "common/cli/suggest.h"
#include "common/symbols/clone_suffix.h"
#include "common/symbols/go_table.h"
#include "record/probe/entries.h"
#include "record/probe/function_sites.h"
#include "record/probe/line_sites.h"
#include "record/probe/location_list.h"
#include "record/probe/markers.h"

#include <fnmatch.h>
#include <inttypes.h>

struct query {
	struct probe_image *image;
	const struct probe_spec *spec;
	const struct site_opts *opts;
	GArray *sites;
};

static void site_clear(void *site)
{
	g_free(((struct site *)site)->name);
}

GArray *sites_create(void)
{
	GArray *sites = g_array_new(false, false, sizeof(struct site));

	g_array_set_clear_func(sites, site_clear);
	return sites;
}

/* Returns how many there were. */
static size_t drop_sites(struct query *query, bool (*unwanted)(const struct query *, const struct site *))
{
	size_t before = query->sites->len;

	for (size_t i = before; i--;)
		if (unwanted(query, site_at(query->sites, i)))
			g_array_remove_index_fast(query->sites, i);
	return before - query->sites->len;
}

char *site_describe(const struct site *site)
{
	if (!site->symbol)
		return g_strdup_printf("%#" PRIx64, site->address);

	g_autofree char *demangled = symbol_source_name(site->symbol->name);
	const char *name =
		*site->symbol->name == '_' && !symbol_is_piece(site->symbol->name) ? demangled : site->symbol->name;

	return g_strdup_printf("%s+%" PRIu64, name, site->address - site->symbol->start);
}

bool site_find_scope(struct site *site, struct probe_image *image)
{
	Dwarf *dwarf = probe_image_dwarf(image);
	Dwarf_Die entry;

	for (Dwarf_CU *unit = NULL; dwarf && !site->function.addr && unit_next(dwarf, &unit, &entry);) {
		g_autoptr(GArray) functions = dwarf_haspc(&entry, site->address) > 0 ? unit_functions(&entry) : NULL;

		for (size_t i = 0; functions && i < functions->len; i++) {
			Dwarf_Die *function = &g_array_index(functions, Dwarf_Die, i);
			Dwarf_Addr start;

			if (dwarf_haspc(function, site->address) > 0 && entry_start(function, &start) &&
			    probe_image_function(image, start))
				site->function = site->scope = *function;
		}
	}
	return site->scope.addr;
}

static bool fail_unknown_function(const struct query *query, const struct name_pattern *pattern, GError **error)
{
	const struct symbol_table *symbols = query->image->symbols;
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct suggestion suggestion = { .typed = pattern->text };
	bool qualified = strstr(pattern->text, "::");

	for (size_t i = 0; i < symbols->count && !pattern->has_wildcards; i++) {
		const struct symbol *symbol = &symbols->symbols[i];

		if (!probe_image_is_function(query->image, symbol) || g_str_has_suffix(symbol->name, "@plt"))
			continue;

		g_autofree char *full_name = symbol_source_name(symbol->name);
		g_autofree char *name = qualified ? g_steal_pointer(&full_name) : name_last_part(full_name);

		if (!g_str_equal(name, pattern->text) && !g_hash_table_contains(names, name)) {
			suggestion_offer(&suggestion, name);
			g_hash_table_add(names, g_steal_pointer(&name));
		}
	}

	g_autofree char *nearest = suggestion_text(&suggestion);

	return fail(error, "%s has no function '%s'%s%s%s", query->image->name, pattern->text,
		    query->spec->file ? " in " : "", query->spec->file ? query->spec->file : "", nearest);
}

static bool is_inlined(const struct query *query G_GNUC_UNUSED, const struct site *site)
{
	return site->inlined;
}

static bool is_resolver(const struct query *query G_GNUC_UNUSED, const struct site *site)
{
	return site->symbol->type == STT_GNU_IFUNC && !site->scope.addr;
}

static bool find_entries(struct query *query, GError **error)
{
	const struct probe_spec *spec = query->spec;
	__attribute__((cleanup(name_pattern_deinit))) struct name_pattern pattern;

	name_pattern_init(&pattern, spec->function);
	if (probe_image_dwarf(query->image))
		function_sites_add_from_dwarf(query->sites, query->image, &pattern, spec->file,
					      spec->has_lines || spec->line_pattern);
	if (!spec->file)
		function_sites_add_from_symbols(query->sites, query->image, &pattern);
	if (!query->sites->len)
		return fail_unknown_function(query, &pattern, error);
	drop_sites(query, is_resolver);
	return query->sites->len ||
	       fail(error,
		    "'%s' is an indirect function, which only chooses an implementation at start-up: probe "
		    "those, which --funcs='*%s*' lists",
		    spec->function, spec->function);
}

/* Go moves a goroutine's stack, and dies on finding the kernel's return address in it. */
static bool is_go_code(const struct query *query, const struct site *site)
{
	const struct binary *binary = query->image->binary;
	struct go_function function;
	struct go_table table;

	if (query->image->kind != IMAGE_PROGRAM)
		return false;
	/* C code in a Go program has no frame sizes. If the table is of a form that we do not know, none is safe. */
	if (go_table_init(&table, binary))
		return go_table_find(&table, site->address, &function) && function.frame_sizes;
	return binary_section(binary, ".go.buildinfo");
}

static bool is_not_called(const struct query *query G_GNUC_UNUSED, const struct site *site)
{
	return !site->symbol || site->address != site->symbol->start || symbol_is_cold(site->symbol->name);
}

static bool keep_returning(struct query *query, GError **error)
{
	const char *place = query->spec->place;

	if (drop_sites(query, is_go_code))
		return fail(error,
			    "'%s' is Go code, which a return probe would crash; probe its return statements by line",
			    place);

	size_t inlined = drop_sites(query, is_inlined);

	if (!query->sites->len)
		return fail(error, "'%s' is inlined wherever it is called, so it has no return to probe", place);
	if (drop_sites(query, is_not_called))
		return fail(error, "'%s' is not the entry of a function, so it has no return to probe", place);
	if (inlined)
		say("'%s' misses %zu inlined %s of the function, which do not return", place, inlined,
		    inlined == 1 ? "copy" : "copies");
	return true;
}

static bool apply_offset(struct query *query, GError **error)
{
	drop_sites(query, is_inlined);
	if (!query->sites->len)
		return fail(error, "'%s' is inlined wherever it is called, so an offset means nothing",
			    query->spec->function);
	for (size_t i = 0; i < query->sites->len; i++) {
		struct site *site = site_at(query->sites, i);

		site->address += query->spec->offset;
		site->view = LAST_VIEW;
		if (site->address - site->symbol->start >= site->symbol->size)
			return fail(error, "'%s' is past the end of the function, which has %" PRIu32 " bytes",
				    query->spec->place, site->symbol->size);
	}
	return true;
}

static GArray *sites_on_lines(const struct query *query, unsigned first, unsigned last)
{
	GArray *sites = sites_create();

	if (!query->spec->function)
		line_sites_add_in_file(sites, query->image, query->spec->file, first, last);
	for (size_t i = 0; i < query->sites->len; i++)
		line_sites_add_in_function(sites, query->image, site_at(query->sites, i), first, last);
	return sites;
}

static bool fail_no_code(const struct query *query, GError **error)
{
	const struct probe_spec *spec = query->spec;
	g_autoptr(GArray) all = sites_on_lines(query, 0, INT_MAX);
	int64_t before = -1, after = INT64_MAX;

	if (!all->len)
		return fail(error, "%s has no code from '%s'", query->image->name, spec->function ?: spec->file);
	for (size_t i = 0; i < all->len; i++) {
		int64_t line = site_at(all, i)->line - (spec->function ? entry_line(&site_at(all, i)->scope) : 0);

		if (line < spec->first_line)
			before = MAX(before, line);
		else
			after = MIN(after, line);
	}
	if (before >= 0 && after != INT64_MAX)
		return fail(error,
			    "'%s' has no code of its own; the nearest lines that do are %" PRId64 " and %" PRId64,
			    spec->place, before, after);
	return fail(error, "'%s' has no code of its own; the nearest line that does is %" PRId64, spec->place,
		    before >= 0 ? before : after);
}

static char *without_blanks(const char *text)
{
	GString *dense = g_string_new(NULL);

	for (; *text; text++)
		if (!g_ascii_isspace(*text) && *text != '"')
			g_string_append_c(dense, *text);
	return g_string_free(dense, false);
}

static bool keep_matching_lines(struct query *query, GError **error)
{
	g_autofree char *pattern = without_blanks(query->spec->line_pattern);
	g_auto(GStrv) lines = NULL;
	const char *file = NULL;
	size_t count = 0;

	for (size_t i = query->sites->len; i--;) {
		const struct site *site = site_at(query->sites, i);

		if (!lines || g_strcmp0(site->file, file) != 0) {
			g_autofree char *path = NULL;

			g_strfreev(lines);
			lines = site_read_source(site, query->opts, &path, error);
			if (!lines)
				return false;
			count = g_strv_length(lines);
			file = site->file;
		}

		g_autofree char *line = without_blanks(site->line <= count ? lines[site->line - 1] : "");

		if (fnmatch(pattern, line, 0) != 0)
			g_array_remove_index_fast(query->sites, i);
	}
	return query->sites->len || fail(error, "no line with code matches '%s'", query->spec->place);
}

static bool is_same_function(struct site *a, struct site *b)
{
	return a->scope.addr && b->scope.addr && g_str_equal(a->name, b->name) &&
	       entry_line(&a->scope) == entry_line(&b->scope) &&
	       same_file(entry_file(&a->scope), entry_file(&b->scope));
}

/* Returns whether there are any. */
static bool add_entries_for(GArray *sites, struct probe_image *image, struct site *heading)
{
	__attribute__((cleanup(name_pattern_deinit))) struct name_pattern pattern;
	g_autoptr(GArray) entries = sites_create();
	size_t before = sites->len;

	name_pattern_init(&pattern, heading->name);
	function_sites_add_from_dwarf(entries, image, &pattern, NULL, false);
	for (size_t i = 0; i < entries->len; i++) {
		struct site entry = *site_at(entries, i);

		if (!is_same_function(&entry, heading))
			continue;
		entry.name = g_strdup(entry.name);
		entry.file = heading->file;
		entry.line = heading->line;
		g_array_append_val(sites, entry);
	}
	return sites->len > before;
}

/*
 * gcc marks a function's entry with the line of its brace, but an inlined copy or a piece with the line of its name.
 * Either line alone would miss some calls, or count some twice, so both stand for the function's entries.
 */
static void replace_headings(struct query *query)
{
	g_autoptr(GArray) entries = sites_create();

	for (size_t i = 0; i < query->sites->len;) {
		struct site heading = *site_at(query->sites, i++);

		if (!heading.is_heading || !add_entries_for(entries, query->image, &heading))
			continue;

		struct site *entry = site_at(entries, entries->len - 1);

		for (i = query->sites->len; i; i--)
			if (site_at(query->sites, i - 1)->line == entry->line &&
			    is_same_function(site_at(query->sites, i - 1), entry))
				g_array_remove_index(query->sites, i - 1);
	}
	g_array_append_vals(query->sites, entries->data, entries->len);
	g_array_set_clear_func(entries, NULL);
}

static bool find_lines(struct query *query, GError **error)
{
	const struct probe_spec *spec = query->spec;
	g_autoptr(GArray) found = spec->has_lines ? sites_on_lines(query, spec->first_line, spec->last_line)
						  : sites_on_lines(query, 0, INT_MAX);

	if (!found->len)
		return fail_no_code(query, error);
	g_array_unref(query->sites);
	query->sites = g_steal_pointer(&found);
	if (spec->line_pattern && !keep_matching_lines(query, error))
		return false;
	if (spec->first_line == spec->last_line)
		replace_headings(query);
	return true;
}

static bool is_other_marker(const struct query *query, const struct site *site)
{
	const char *provider = query->spec->provider;
	g_autofree char *group = g_strconcat("sdt_", site->provider, NULL);

	return fnmatch(query->spec->marker, site->name, 0) != 0 ||
	       (provider && fnmatch(provider, site->provider, 0) != 0 && fnmatch(provider, group, 0) != 0);
}

static bool find_markers(struct query *query, GError **error)
{
	struct suggestion suggestion = { .typed = query->spec->marker };

	if (query->image->kind != IMAGE_PROGRAM)
		return fail(error, "'%s' is an SDT marker: name its program or library with -x", query->spec->place);
	marker_sites_add(query->sites, query->image);
	for (size_t i = 0; i < query->sites->len; i++)
		suggestion_offer(&suggestion, site_at(query->sites, i)->name);

	g_autofree char *nearest = suggestion_text(&suggestion);

	drop_sites(query, is_other_marker);
	return query->sites->len ||
	       fail(error, "%s has no marker '%s'%s", query->image->name, query->spec->place, nearest);
}

static bool find_address(struct query *query, GError **error)
{
	struct site site = { .address = query->spec->offset, .view = LAST_VIEW };
	const struct section *section = probe_image_section(query->image, site.address);

	if (query->image->module)
		return fail(error, "a module's file has no addresses: give a function and an offset");
	site.symbol = probe_image_function(query->image, site.address);
	if (!site.symbol &&
	    !(query->image->kind == IMAGE_PROGRAM && section && (section->header.sh_flags & SHF_EXECINSTR)))
		return fail(error, "%s has no code at %s", query->image->name, query->spec->place);
	site.name = g_strdup_printf("abs_%" PRIx64, site.address);
	g_array_append_val(query->sites, site);
	return true;
}

/* The kernel has freed that code, or will. */
static bool is_copy_in_init_code(const struct query *query, const struct site *site)
{
	const struct section *section = probe_image_section(query->image, site->address);

	return query->image->kind != IMAGE_PROGRAM && section &&
	       (site->inlined || query->image->kind == IMAGE_KERNEL) &&
	       (g_str_has_prefix(section->name, ".init") ||
		(query->image->kind == IMAGE_KERNEL && g_str_has_prefix(section->name, ".exit")));
}

static bool find_places(struct query *query, GError **error)
{
	const struct probe_spec *spec = query->spec;

	if (spec->marker)
		return find_markers(query, error);
	if (spec->has_address)
		return find_address(query, error);
	if ((spec->file || spec->has_lines || spec->line_pattern) && !probe_image_dwarf(query->image))
		return probe_image_lacks_dwarf(query->image, "a source line or file", error);
	if (spec->function && !find_entries(query, error))
		return false;
	if (spec->has_lines || spec->line_pattern)
		return find_lines(query, error);
	return !spec->offset || apply_offset(query, error);
}

static int compare_sites(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return a->line != b->line ? (int)(a->line - b->line) : strcmp(a->name, b->name);
}

GArray *sites_find(struct probe_image *image, const struct probe_spec *spec, const struct site_opts *opts,
		   GError **error)
{
	struct query query = { image, spec, opts, sites_create() };
	bool found = find_places(&query, error) && (!spec->is_return || keep_returning(&query, error));
	g_autoptr(GArray) sites = query.sites;

	if (found && opts->no_inlines && drop_sites(&query, is_inlined) && !sites->len)
		found = fail(error, "'%s' is inlined wherever it is called, and --no-inlines leaves nothing",
			     spec->place);
	if (found && drop_sites(&query, is_copy_in_init_code) && !sites->len)
		found = fail(error, "'%s' is start-up code, which the kernel frees", spec->place);
	if (!found)
		return NULL;
	g_array_sort(sites, compare_sites);
	for (size_t i = sites->len - 1; i > 0; i--)
		if (compare_sites(site_at(sites, i - 1), site_at(sites, i)) == 0)
			g_array_remove_index(sites, i);
	return g_steal_pointer(&sites);
}
