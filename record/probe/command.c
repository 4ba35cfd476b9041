#include "common/cli/escape.h"
#include "common/cli/message.h"
#include "common/cli/options.h"
#include "record/commands.h"
#include "record/probe/definitions.h"
#include "record/probe/listings.h"
#include "record/probe/name_filter.h"

#include <stdlib.h>

struct settings {
	struct definition_opts definition;
	GPtrArray *additions, *definitions, *deletions, *variables;
	const char *lines, *list, *functions, *filter;
	bool externs, dry_run, quiet, no_demangle;
	unsigned verbose;
};

static bool parse_filter(void *target, const char *value, GError **error)
{
	*(const char **)target = value ? value : "";
	return !value || name_filter_check(value, error);
}

#define AT(field) offsetof(struct settings, field)

static const struct cli_option actions[] = {
	{ "add", 'a', cli_strings, AT(additions), "PROBE", "add a probe; the default for an operand" },
	{ "definition", 'D', cli_strings, AT(definitions), "PROBE", "print a probe's definition without adding it" },
	{ "del", 'd', cli_strings, AT(deletions), "[GROUP:]EVENT", "remove the events that match" },
	{ "list", 'l', parse_filter, AT(list), "[GROUP:]EVENT", "list the probes that are defined", CLI_OPTIONAL_NEXT },
	{ "funcs", 'F', parse_filter, AT(functions), "FILTER", "list the functions and SDT markers",
	  CLI_OPTIONAL_NEXT },
	{ "line", 'L', cli_string, AT(lines), "LINES", "show source lines, numbering those that can be probed" },
	{ "vars", 'V', cli_strings, AT(variables), "PLACE", "list the variables that a probe can read there" },
	{ 0 },
};

static const struct cli_option code[] = {
	{ "exec", 'x', cli_string, AT(definition.image.program), "FILE", "probe this program or library" },
	{ "module", 'm', cli_string, AT(definition.image.module), "MODULE", "probe this module, by name or path" },
	{ "vmlinux", 'k', cli_string, AT(definition.image.vmlinux), "FILE",
	  "the kernel's image with debug information" },
	{ "source", 's', cli_string, AT(definition.sites.source_folder), "DIR", "where the source files are" },
	{ "symfs", 0, cli_string, AT(definition.image.finder.symfs), "DIR",
	  "look for modules and debug files under this root" },
	{ "debug-dir", 0, cli_strings, AT(definition.image.finder.debug_dirs), "DIR",
	  "look for them in this folder too" },
	{ 0 },
};

static const struct cli_option others[] = {
	{ "force", 'f', cli_flag, AT(definition.force), NULL, "number an event whose name is taken" },
	{ "dry-run", 'n', cli_flag, AT(dry_run), NULL, "add and remove nothing" },
	{ "no-inlines", 0, cli_flag, AT(definition.sites.no_inlines), NULL, "leave out inlined copies" },
	{ "max-probes", 0, cli_uint, AT(definition.max_probes), "N",
	  "the most places that one probe may stand for (128)" },
	{ "externs", 0, cli_flag, AT(externs), NULL, "with --vars, list global variables too" },
	{ "filter", 0, parse_filter, AT(filter), "FILTER", "with --funcs, --vars or --list, the names to show" },
	{ "no-demangle", 0, cli_flag, AT(no_demangle), NULL, "with --funcs, show C++ and Rust names as stored" },
	{ "demangle", 0, cli_unflag, AT(no_demangle), NULL, "show them demangled (the default)" },
	{ "quiet", 'q', cli_flag, AT(quiet), NULL, "do not say what was added or removed" },
	{ "verbose", 'v', cli_count, AT(verbose), NULL, "show each definition that is added" },
	{ 0 },
};

static void settings_deinit(struct settings *settings)
{
	GPtrArray *lists[] = { settings->additions, settings->definitions, settings->deletions, settings->variables,
			       settings->definition.image.finder.debug_dirs };

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		if (lists[i])
			g_ptr_array_unref(lists[i]);
}

static const char *chosen_filter(const struct settings *settings, const char *own, const char *by_default)
{
	if (own && *own)
		return own;
	return settings->filter ? settings->filter : by_default;
}

static GArray *read_matching(const char *filter, GError **error)
{
	GArray *probes = name_filter_check(filter, error) ? registry_read(error) : NULL;

	for (size_t i = probes ? probes->len : 0; i--;)
		if (!name_filter_matches_event(filter, definition_at(probes, i)->group,
					       definition_at(probes, i)->event))
			g_array_remove_index(probes, i);
	return probes;
}

static bool list_probes(const struct settings *settings, GError **error)
{
	g_autoptr(GArray) probes = read_matching(chosen_filter(settings, settings->list, "*"), error);

	if (probes)
		print_probes(stdout, probes, &settings->definition.image.finder);
	return probes;
}

/* One event that is in use does not keep the others. */
static bool delete_probes(const struct settings *settings, const char *filter, GError **error)
{
	g_autoptr(GArray) probes = read_matching(filter, error);
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	bool removed_all = true;

	if (!probes)
		return false;
	if (!probes->len && !settings->additions)
		return fail(error, "no probe matches '%s'", filter);
	for (size_t i = 0; i < probes->len; i++) {
		const struct definition *probe = definition_at(probes, i);

		if (!g_hash_table_add(seen, definition_name(probe)))
			continue;
		if (!settings->dry_run && !registry_remove(probe, removed_all ? error : NULL))
			removed_all = false;
		else if (!settings->quiet)
			fprintf(stderr, "%s event: %s:%s\n", settings->dry_run ? "Would remove" : "Removed",
				probe->group, probe->event);
	}
	return removed_all;
}

static GArray *define_all(const struct settings *settings, const GPtrArray *requests, const GArray *existing,
			  GError **error)
{
	OWNED(definer) definer = definer_create(&settings->definition, existing);
	g_autoptr(GArray) definitions = definitions_create();

	for (size_t i = 0; i < requests->len; i++)
		if (!definer_define(definer, requests->pdata[i], definitions, error))
			return NULL;
	return g_steal_pointer(&definitions);
}

static void print_definitions(FILE *out, const GArray *definitions)
{
	for (size_t i = 0; i < definitions->len; i++) {
		g_autofree char *line = definition_line(definition_at(definitions, i));
		g_autofree char *escaped = escape_name(line);

		fprintf(out, "%s\n", escaped);
	}
}

static bool add_probes(const struct settings *settings, GError **error)
{
	g_autoptr(GArray) existing = registry_read(error);
	g_autoptr(GArray) added = existing ? define_all(settings, settings->additions, existing, error) : NULL;

	if (!added || (!settings->dry_run && !registry_add(added, error)))
		return false;
	if (settings->verbose)
		print_definitions(stderr, added);
	if (!settings->quiet) {
		fprintf(stderr, "%s new event%s:\n", settings->dry_run ? "Would add" : "Added",
			added->len > 1 ? "s" : "");
		print_probes(stderr, added, &settings->definition.image.finder);
		fprintf(stderr, "\nRecord it with:\n\n\trec -e %s:%s -a -- sleep 1\n\n", definition_at(added, 0)->group,
			definition_at(added, 0)->event);
	}
	return true;
}

static bool show_definitions(const struct settings *settings, GError **error)
{
	g_autoptr(GArray) definitions = define_all(settings, settings->definitions, NULL, error);

	if (definitions)
		print_definitions(stdout, definitions);
	return definitions;
}

static bool show_code(const struct settings *settings, GError **error)
{
	OWNED(probe_image) image = probe_image_create(&settings->definition.image, error);
	const struct site_opts *sites = &settings->definition.sites;

	if (!image)
		return false;
	if (settings->functions)
		print_functions(image, chosen_filter(settings, settings->functions, "!_*"), !settings->no_demangle);
	for (size_t i = 0; settings->variables && i < settings->variables->len; i++)
		if (!print_variables(image, settings->variables->pdata[i], sites, settings->externs,
				     chosen_filter(settings, NULL, "!__k???tab_* & !__crc_*"), error))
			return false;
	return !settings->lines || print_lines(image, settings->lines, sites, error);
}

static bool run(const struct settings *settings, GError **error)
{
	if (settings->list)
		return list_probes(settings, error);
	if (settings->definitions)
		return show_definitions(settings, error);
	if (settings->functions || settings->lines || settings->variables)
		return show_code(settings, error);
	for (size_t i = 0; settings->deletions && i < settings->deletions->len; i++)
		if (!delete_probes(settings, settings->deletions->pdata[i], error))
			return false;
	return !settings->additions || add_probes(settings, error);
}

static void check_settings(const struct cli_command *command, const struct settings *settings)
{
	const struct image_opts *image = &settings->definition.image;
	int action_count = (settings->additions || settings->deletions) + !!settings->definitions + !!settings->list +
			   !!settings->functions + !!settings->lines + !!settings->variables;

	if (!action_count)
		cli_usage_error(command, "name a probe to add, or use --list, --del, --funcs, --line or --vars");
	if (action_count > 1)
		cli_usage_error(command, "only --add and --del go together; give one of the other actions at a time");
	if (image->program && (image->module || image->vmlinux))
		cli_usage_error(command, "-x is for a program, and does not go with -m or -k");
}

int probe_command(int argc, char **argv)
{
	__attribute__((cleanup(settings_deinit))) struct settings settings = { .definition.max_probes = PROBE_LIMIT };
	const struct cli_group groups[] = {
		{ "Actions", actions, &settings },
		{ "Code to probe", code, &settings },
		{ "Other options", others, &settings },
		{ 0 },
	};
	const struct cli_command command = {
		.name = "rec probe",
		.usage = "[OPTION...] ['[[GROUP:]EVENT=]PLACE [ARGUMENT...]']",
		.summary = "Define probes in the kernel, a module, a program or a library, to record as events.",
		.examples = "rec probe -x ./server 'parse.c:120 request->length'\n"
			    "rec probe 'vfs_read%return $retval'\n"
			    "rec probe -m ./livepatch.ko 'patched_func arg1'\n"
			    "rec probe --del 'probe_server:*'",
		.groups = groups,
		.takes_operands = true,
	};
	char **operands = cli_parse(&command, argc, argv);
	g_autofree char *request = *operands ? g_strjoinv(" ", operands) : NULL;
	g_autoptr(GError) error = NULL;

	if (request)
		cli_strings(&settings.additions, request, NULL);
	check_settings(&command, &settings);
	settings.definition.offline = settings.definitions;
	if (run(&settings, &error) && (fflush(stdout) == 0 || fail_errno(&error, "cannot write the output")))
		return EXIT_SUCCESS;
	return say_error(error);
}
