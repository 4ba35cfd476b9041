#include "record/probe/listings.h"

#include "common/cli/escape.h"
#include "common/symbols/demangle.h"
#include "record/probe/entries.h"
#include "record/probe/line_sites.h"
#include "record/probe/location.h"
#include "record/probe/markers.h"
#include "record/probe/name_filter.h"
#include "record/probe/types.h"
#include "record/probe/variables.h"

#include <stdlib.h>

/* Tabs are kept, since source lines have them. */
G_GNUC_PRINTF(2, 3) static void print_line(FILE *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	g_autofree char *text = g_strdup_vprintf(format, arguments);
	g_autoptr(GString) line = g_string_new(NULL);

	va_end(arguments);
	for (char *rest = text, *part; (part = strsep(&rest, "\t"));) {
		escape_append(line, part, strlen(part));
		g_string_append_c(line, rest ? '\t' : '\n');
	}
	fputs(line->str, out);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void keep_if_matching(GPtrArray *names, char *name, const char *filter)
{
	if (name_filter_matches(filter, name))
		g_ptr_array_add(names, name);
	else
		g_free(name);
}

void print_functions(const struct probe_image *image, const char *filter, bool demangled)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GArray) markers = sites_create();

	for (size_t i = 0; i < image->symbols->count; i++) {
		const struct symbol *symbol = &image->symbols->symbols[i];

		if (probe_image_is_function(image, symbol) && *symbol->name != '.' &&
		    !g_str_has_suffix(symbol->name, "@plt"))
			keep_if_matching(names, (demangled ? demangle(symbol->name) : NULL) ?: g_strdup(symbol->name),
					 filter);
	}
	marker_sites_add(markers, image);
	for (size_t i = 0; i < markers->len; i++)
		keep_if_matching(names,
				 g_strdup_printf("%%%s:%s", site_at(markers, i)->provider, site_at(markers, i)->name),
				 filter);
	g_ptr_array_sort(names, compare_names);
	for (size_t i = 0; i < names->len; i++)
		if (!i || !g_str_equal(names->pdata[i - 1], names->pdata[i]))
			print_line(stdout, "%s", (char *)names->pdata[i]);
}

/* The lines that are shown together: those of one function, or of one file. */
struct source_range {
	struct site *site;
	unsigned base_line; /* the function's first, or 0 */
	unsigned last_line;
	GHashTable *probeable;
};

static bool print_source_range(const struct source_range *range, const struct probe_spec *spec,
			       const struct site_opts *opts, GError **error)
{
	g_autofree char *path = NULL;
	g_auto(GStrv) lines = site_read_source(range->site, opts, &path, error);

	if (!lines)
		return false;

	unsigned first = MAX(range->base_line + spec->first_line, 1), count = g_strv_length(lines);
	unsigned last =
		spec->function && spec->last_line == INT_MAX ? range->last_line : range->base_line + spec->last_line;

	if (spec->function)
		print_line(stdout, "<%s@%s:%u>", range->site->name, path, spec->first_line);
	else
		print_line(stdout, "<%s:%u>", path, first);
	for (unsigned line = first; line <= MIN(last, count); line++) {
		if (g_hash_table_contains(range->probeable, GUINT_TO_POINTER(line)))
			print_line(stdout, "%7u  %s", line - range->base_line, lines[line - 1]);
		else
			print_line(stdout, "%9s%s", "", lines[line - 1]);
	}
	return true;
}

static unsigned base_line_of(struct site *site, const struct probe_spec *spec)
{
	return spec->function ? entry_line(&site->scope) : 0;
}

bool print_lines(struct probe_image *image, const char *request, const struct site_opts *opts, GError **error)
{
	OWNED(probe_spec) spec = probe_spec_parse_lines(request, error);
	g_autoptr(GArray) sites = spec ? sites_find(image, spec, opts, error) : NULL;

	while (sites && sites->len) {
		struct site *first = site_at(sites, 0);
		g_autoptr(GHashTable) probeable = g_hash_table_new(NULL, NULL);
		struct source_range range = { first, base_line_of(first, spec), 0, probeable };

		for (size_t i = sites->len; i--;) {
			struct site *site = site_at(sites, i);

			if (base_line_of(site, spec) != range.base_line || !g_str_equal(site->file, first->file))
				continue;
			g_hash_table_add(probeable, GUINT_TO_POINTER(site->line));
			range.last_line = MAX(range.last_line, site->line);
			if (i)
				g_array_remove_index_fast(sites, i);
		}
		if (!print_source_range(&range, spec, opts, error))
			return false;
		g_array_remove_index_fast(sites, 0);
	}
	return sites;
}

/* Whether a probe here can read some of it, if need be by moving behind the prologue. */
static bool is_readable(struct probe_image *image, struct site *site, Dwarf_Die *variable)
{
	struct fetch fetch = { 0 };
	Dwarf_Die type;

	if (!type_of(variable, &type))
		return false;

	enum availability availability = variable_locate(image, site, variable, (struct byte_range){ 0, 1 }, &fetch);
	bool is_computed = !fetch.in_memory && (fetch.offset || !fetch.base) && type_kind(&type) != TYPE_POINTER;

	fetch_clear(&fetch);
	if (availability == NOT_STORED_YET)
		return prologue_end(&site->function);
	return availability == AVAILABLE && !is_computed;
}

static void print_site_variables(struct probe_image *image, struct site *site, bool with_globals, const char *filter)
{
	g_autofree char *where = site_describe(site);
	g_autoptr(GArray) variables =
		site_find_scope(site, image) ? site_variables(site, with_globals ? REACH_GLOBALS : REACH_LOCALS) : NULL;
	size_t shown = 0;

	print_line(stdout, "\t@<%s>", where);
	for (size_t i = 0; variables && i < variables->len; i++) {
		Dwarf_Die *variable = &g_array_index(variables, Dwarf_Die, i);
		g_autofree char *type = type_name_of(variable);

		if (name_filter_matches(filter, entry_name(variable)) && is_readable(image, site, variable)) {
			print_line(stdout, "\t\t%s\t%s", type, entry_name(variable));
			shown++;
		}
	}
	if (!shown)
		print_line(stdout, "\t\t(No matched variables)");
}

bool print_variables(struct probe_image *image, const char *request, const struct site_opts *opts, bool with_globals,
		     const char *filter, GError **error)
{
	OWNED(probe_spec) spec = probe_spec_parse(request, error);

	if (spec && !probe_image_dwarf(image))
		return probe_image_lacks_dwarf(image, "--vars", error);

	g_autoptr(GArray) sites = spec ? sites_find(image, spec, opts, error) : NULL;

	if (!sites)
		return false;
	print_line(stdout, "Available variables at %s", spec->place);
	for (size_t i = 0; i < sites->len; i++)
		print_site_variables(image, site_at(sites, i), with_globals, filter);
	return true;
}

static char *function_in_program(GHashTable *images, const struct definition *definition,
				 const struct finder_opts *finder)
{
	void *known;
	struct site site = { 0 };

	if (!g_hash_table_lookup_extended(images, definition->path, NULL, &known)) {
		known = probe_image_create(&(struct image_opts){ .program = definition->path, .finder = *finder },
					   NULL);
		g_hash_table_insert(images, definition->path, known);
	}

	const struct probe_image *image = known;

	if (!image || !binary_offset_to_vaddr(image->binary, strtoull(definition->place, NULL, 16), &site.address))
		return g_strdup(definition->place);
	site.symbol = probe_image_function(image, site.address);
	return site_describe(&site);
}

/* A probe on a name that is not unique is defined by a neighbour, whose name would mislead. */
static char *function_in_kernel(struct kallsyms **kallsyms, const char *module, const char *place)
{
	const char *plus = strchr(place, '+');
	uint64_t offset = plus ? strtoull(plus + 1, NULL, 0) : 0;

	if (!offset || !(*kallsyms = *kallsyms ?: kallsyms_read(LIVE_KALLSYMS)))
		return g_strdup(place);

	const struct symbol_table *symbols =
		module ? g_hash_table_lookup((*kallsyms)->modules, module) : (*kallsyms)->kernel;
	g_autofree char *name = g_strndup(place, plus - place);
	const struct symbol *named = symbols ? symbol_table_find_name(symbols, name) : NULL;
	struct site site = { named ? named->start + offset : 0 };

	site.symbol = named && offset >= named->size ? symbol_table_find(symbols, site.address) : NULL;
	return site.symbol ? site_describe(&site) : g_strdup(place);
}

static char *describe_arguments(const char *arguments)
{
	g_auto(GStrv) words = g_strsplit(arguments, " ", 0);
	GString *text = g_string_new(*arguments ? " with" : "");

	for (char **word = words; *word; word++)
		if (**word)
			g_string_append_printf(text, " %.*s", (int)strcspn(*word, "=:"), *word);
	return g_string_free(text, false);
}

void print_probes(FILE *out, GArray *definitions, const struct finder_opts *finder)
{
	g_autoptr(GHashTable) images =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)probe_image_destroy);
	OWNED(kallsyms) kallsyms = NULL;

	for (size_t i = 0; i < definitions->len; i++) {
		const struct definition *definition = definition_at(definitions, i);
		const char *colon = definition->path ? NULL : strchr(definition->place, ':');
		g_autofree char *name = definition_name(definition), *with = describe_arguments(definition->arguments);
		g_autofree char *file =
			colon ? g_strndup(definition->place, colon - definition->place) : g_strdup(definition->path);
		g_autofree char *function = g_strdup(definition->function);

		if (!function && definition->path)
			function = function_in_program(images, definition, finder);
		else if (!function)
			function = function_in_kernel(&kallsyms, file, colon ? colon + 1 : definition->place);
		if (g_str_has_suffix(function, "+0"))
			function[strlen(function) - 2] = '\0';
		print_line(out, "  %-20s (on %s%s%s%s%s)", name, function, definition->is_return ? "%return" : "",
			   file ? " in " : "", file ? file : "", with);
	}
}
