#include "record/probe/definitions.h"

#include "common/cli/message.h"
#include "common/objects/loaded_module.h"
#include "record/probe/arguments.h"
#include "record/probe/kernel_place.h"
#include "record/probe/name_pattern.h"

#include <inttypes.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

struct definer {
	const struct definition_opts *opts;
	struct probe_image *image;
	GHashTable *taken; /* "group:event" -> whether the kernel has it, rather than an earlier request */
};

/* One request on its way. */
struct request {
	struct definer *definer;
	struct probe_image *image;
	const struct probe_spec *spec;
	GArray *sites;
	GPtrArray *arguments; /* struct site_arguments, by site */
	GHashTable *events;   /* what the sites of one event have in common -> its name */
};

struct definer *definer_create(const struct definition_opts *opts, const GArray *existing)
{
	struct definer *definer = g_new0(struct definer, 1);

	definer->opts = opts;
	definer->taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (size_t i = 0; existing && i < existing->len; i++)
		g_hash_table_insert(definer->taken, definition_name(definition_at(existing, i)), GINT_TO_POINTER(true));
	return definer;
}

void definer_destroy(struct definer *definer)
{
	if (!definer)
		return;
	probe_image_destroy(definer->image);
	g_hash_table_unref(definer->taken);
	g_free(definer);
}

/* Leaves room for a suffix and a number. */
static char *make_identifier(const char *text)
{
	char *name =
		g_strdup_printf("%s%.*s", g_ascii_isalpha(*text) || *text == '_' ? "" : "_", EVENT_NAME_MAX - 18, text);

	return g_strcanon(name, NAME_CHARACTERS, '_');
}

static char *usual_group(const struct request *request, const struct site *site)
{
	if (request->spec->group)
		return g_strdup(request->spec->group);
	if (request->image->kind != IMAGE_PROGRAM)
		return g_strdup("probe");

	const char *program = request->definer->opts->image.program, *slash = strrchr(program, '/');
	const char *file = slash ? slash + 1 : program;
	g_autofree char *group = site->provider
					 ? g_strconcat("sdt_", site->provider, NULL)
					 : g_strdup_printf("probe_%.*s", (int)strspn(file, NAME_CHARACTERS), file);

	return make_identifier(group);
}

static char *usual_event(const struct probe_spec *spec, const struct site *site)
{
	if (spec->event)
		return g_strdup(spec->event);

	/* An alias, such as malloc for __libc_malloc, keeps the name that was asked for. */
	g_autofree char *last_part = name_last_part(site->name);
	g_autofree char *name = make_identifier(
		spec->function && is_identifier(spec->function) && *spec->function != '_' ? spec->function : last_part);

	if (spec->function && spec->has_lines && spec->first_line)
		return g_strdup_printf("%s_L%u", name, spec->first_line);
	return g_strconcat(name, spec->is_return ? "__return" : "", NULL);
}

static bool has_wildcards(const struct probe_spec *spec)
{
	return spec->function && strpbrk(spec->function, "*?[");
}

/* The sites of one function share an event, as long as they have the same arguments. */
static const char *choose_event(struct request *request, const struct site *site, const char *group,
				const char *signature, GError **error)
{
	struct definer *definer = request->definer;
	g_autofree char *usual = usual_event(request->spec, site);
	bool by_function = has_wildcards(request->spec) && !request->spec->event;
	g_autofree char *key = g_strjoin("\n", group, usual, signature, by_function ? site->name : "", NULL);
	char *event = g_hash_table_lookup(request->events, key);

	for (unsigned number = 0; !event; number++) {
		g_autofree char *candidate = number ? g_strdup_printf("%s_%u", usual, number) : g_strdup(usual);
		g_autofree char *name = g_strconcat(group, ":", candidate, NULL);

		if (!g_hash_table_contains(definer->taken, name)) {
			g_hash_table_insert(definer->taken, g_steal_pointer(&name), GINT_TO_POINTER(false));
			event = g_steal_pointer(&candidate);
			g_hash_table_insert(request->events, g_steal_pointer(&key), event);
		} else if (!number && !definer->opts->force && g_hash_table_lookup(definer->taken, name)) {
			fail(error,
			     "the event %s exists: remove it with --del, give another name with NAME=, or use --force",
			     name);
			return NULL;
		}
	}
	return event;
}

static char *place_in_program(const struct probe_image *image, const struct site *site, GError **error)
{
	uint64_t offset, semaphore = 0;

	if (!binary_vaddr_to_offset(image->binary, site->address, &offset) ||
	    (site->semaphore && !binary_vaddr_to_offset(image->binary, site->semaphore, &semaphore))) {
		fail(error, "%s does not hold the code of '%s'; is it only a debug file?", image->name, site->name);
		return NULL;
	}
	return semaphore ? g_strdup_printf("%#" PRIx64 "(%#" PRIx64 ")", offset, semaphore)
			 : g_strdup_printf("%#" PRIx64, offset);
}

static void say_omissions(const struct request *request, size_t index, const struct definition *definition)
{
	const struct site_arguments *arguments = request->arguments->pdata[index];
	g_autofree char *where = site_describe(site_at(request->sites, index));

	for (size_t i = 0; i < arguments->omissions->len; i++) {
		const struct omission *omission = &g_array_index(arguments->omissions, struct omission, i);

		say("%s goes without '%s' at %s, where it %s", definition->event, omission->expression, where,
		    omission->reason);
	}
}

static bool define_site(struct request *request, size_t index, GArray *definitions, GError **error)
{
	const struct site *site = site_at(request->sites, index);
	const struct site_arguments *arguments = request->arguments->pdata[index];
	bool in_program = request->image->kind == IMAGE_PROGRAM;
	g_autofree char *usual = usual_group(request, site);
	const char *group = request->definer->opts->group ? request->definer->opts->group : usual;
	const char *event = choose_event(request, site, group, arguments->signature->str, error);

	if (!event)
		return false;

	char *place = in_program ? place_in_program(request->image, site, error)
				 : kernel_place_of_code(request->image, site->symbol, site->address, error);

	if (!place)
		return false;

	struct definition definition = {
		.is_return = request->spec->is_return,
		.group = g_strdup(group),
		.event = g_strdup(event),
		.path = in_program ? g_strdup(request->image->name) : NULL,
		.place = place,
		.arguments = g_strdup(arguments->text->str),
		.function = site_describe(site),
		.usual_group = g_steal_pointer(&usual),
		.is_optional = has_wildcards(request->spec) && !in_program,
	};

	g_array_append_val(definitions, definition);
	say_omissions(request, index, &definition);
	return true;
}

static const struct omission *find_omission(const struct site_arguments *arguments, const char *expression)
{
	for (size_t i = 0; i < arguments->omissions->len; i++) {
		const struct omission *omission = &g_array_index(arguments->omissions, struct omission, i);

		if (g_str_equal(omission->expression, expression))
			return omission;
	}
	return NULL;
}

/* An argument that was asked for by name must be there at some site. */
static bool check_omissions(const struct request *request, GError **error)
{
	const struct site_arguments *first = request->arguments->pdata[0];

	for (size_t i = 0; i < first->omissions->len; i++) {
		const struct omission *omission = &g_array_index(first->omissions, struct omission, i);
		size_t lacking = 0;

		for (size_t j = 0; j < request->arguments->len; j++)
			lacking += !!find_omission(request->arguments->pdata[j], omission->expression);
		if (omission->was_named && lacking == request->arguments->len) {
			g_autofree char *where = site_describe(site_at(request->sites, 0));

			return fail(error, "at %s, '%s' %s", where, omission->expression, omission->reason);
		}
	}
	return true;
}

static bool define_sites(struct request *request, GArray *definitions, GError **error)
{
	unsigned limit = request->definer->opts->max_probes;

	if (request->sites->len > limit)
		return fail(error,
			    "'%s' stands for %u places, more than %u; narrow it, or raise rec probe's --max-probes",
			    request->spec->place, request->sites->len, limit);
	for (size_t i = 0; i < request->sites->len; i++) {
		g_ptr_array_add(request->arguments, site_arguments_create(request->image, site_at(request->sites, i),
									  request->spec, error));
		if (!request->arguments->pdata[i])
			return false;
	}
	if (!check_omissions(request, error))
		return false;
	/* The sites that have all their arguments come first, and get the plain name. */
	for (int complete = 1; complete >= 0; complete--) {
		for (size_t i = 0; i < request->sites->len; i++) {
			const struct site_arguments *arguments = request->arguments->pdata[i];

			if ((arguments->omissions->len == 0) == complete &&
			    !define_site(request, i, definitions, error))
				return false;
		}
	}
	return true;
}

static bool check_running(const struct definer *definer, const struct probe_image *image, GError **error)
{
	if (definer->opts->offline || image->kind == IMAGE_PROGRAM || image->is_running)
		return true;
	if (image->kind == IMAGE_KERNEL)
		return fail(error, "'%s' is not the running kernel: the build ids differ",
			    definer->opts->image.vmlinux);
	return !build_id_of_loaded_module(image->name).size ||
	       fail(error, "the loaded module '%s' is another build than '%s'", image->name,
		    definer->opts->image.module);
}

static bool define_in(struct definer *definer, struct probe_image *image, const struct probe_spec *spec,
		      GArray *definitions, GError **error)
{
	if (!check_running(definer, image, error))
		return false;

	g_autoptr(GArray) sites = sites_find(image, spec, &definer->opts->sites, error);
	g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func((GDestroyNotify)site_arguments_destroy);
	g_autoptr(GHashTable) events = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct request request = { definer, image, spec, sites, arguments, events };

	return sites && define_sites(&request, definitions, error);
}

/* The loaded module that has a function of this name, if the kernel proper has none. */
static const char *module_with(struct probe_image *kernel, const char *function)
{
	GHashTableIter modules;
	void *name, *symbols;

	if (kernel->kind != IMAGE_KERNEL || !kernel->is_running || !function ||
	    symbol_table_find_name(kernel->symbols, function))
		return NULL;
	g_hash_table_iter_init(&modules, probe_image_kallsyms(kernel)->modules);
	while (g_hash_table_iter_next(&modules, &name, &symbols))
		if (symbol_table_find_name(symbols, function))
			return name;
	return NULL;
}

bool definer_define(struct definer *definer, const char *request, GArray *definitions, GError **error)
{
	OWNED(probe_spec) spec = probe_spec_parse(request, error);
	struct image_opts in_module = definer->opts->image;

	if (spec && !definer->image)
		definer->image = probe_image_create(&definer->opts->image, error);
	if (!spec || !definer->image)
		return false;
	in_module.module = module_with(definer->image, spec->function);
	if (!in_module.module)
		return define_in(definer, definer->image, spec, definitions, error);

	OWNED(probe_image) module = probe_image_create(&in_module, error);

	return module && define_in(definer, module, spec, definitions, error);
}
