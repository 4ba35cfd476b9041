#include "report/commands.h"

#include "common/cli/escape.h"
#include "common/cli/message.h"
#include "common/objects/safe_open.h"
#include "common/objects/store.h"
#include "report/buildid/recorded.h"
#include "report/output/output.h"

#include <inttypes.h>

struct settings {
	GPtrArray *added, *removed, *purged; /* const char * */
	bool purge_all, prune, list;
	uint64_t max_size_bytes; /* UINT64_MAX if not given */
};

#define AT(member) offsetof(struct settings, member)

static const struct cli_option options[] = {
	{ "add", 'a', cli_strings, AT(added), "FILE",
	  "add a binary with its debug file, or all that a recording needs" },
	{ "update", 'u', cli_strings, AT(added), "FILE", "the same" },
	{ "remove", 'r', cli_strings, AT(removed), "FILE|ID",
	  "remove the entry with this build id, or with the file's" },
	{ "purge", 'p', cli_strings, AT(purged), "PATH", "remove every build that was added from this path" },
	{ "purge-all", 'P', cli_flag, AT(purge_all), NULL, "remove everything" },
	{ "prune", 0, cli_flag, AT(prune), NULL, "remove the least recently used entries until the limit is kept" },
	{ "max-size", 0, cli_size, AT(max_size_bytes), "SIZE", "set the limit, which lasts (8G at first), and prune" },
	{ "list", 'l', cli_flag, AT(list), NULL, "list the entries, most recently used first (default)" },
	{ 0 }
};

typedef bool file_action(struct store *store, const char *path, GError **error);

static bool add_found_files(struct store *store, struct finder *finder, const struct object *object, GError **error)
{
	const struct binary *binary = finder_binary(finder, object), *debug = finder_debug_file(finder, object);
	const struct binary *shared = finder_shared_debug_file(finder, object);

	return (!binary || store_add(store, binary, recorded_path(object), error)) &&
	       (!debug || debug == binary || store_add(store, debug, recorded_path(object), error)) &&
	       (!shared || store_add(store, shared, shared->path, error));
}

static bool add_binary(struct store *store, const struct binary *binary, GError **error)
{
	OWNED(finder) finder = finder_create(&(struct finder_opts){ .skip_caches = true });
	struct object object = { .kind = OBJECT_FILE, .path = binary->path, .build_id = binary->build_id };

	if (!binary->build_id.size)
		return fail(error, "'%s' has no build id; link it with -Wl,--build-id", binary->path);
	return store_add(store, binary, binary->path, error) && add_found_files(store, finder, &object, error);
}

static bool add_recording(struct store *store, const char *path, GError **error)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	struct input_opts opts = { .paths = paths };
	OWNED(inputs) inputs = NULL;
	g_autoptr(GPtrArray) objects = NULL;

	g_ptr_array_add(paths, (char *)path);
	inputs = inputs_create(&opts, error);
	objects = inputs ? recorded_objects(inputs, false, error) : NULL;
	for (size_t i = 0; objects && i < objects->len; i++) {
		const struct object *object = g_ptr_array_index(objects, i);

		if (!object->build_id.size)
			continue;
		if (!add_found_files(store, inputs->finder, object, error))
			return false;
		if (object->kind == OBJECT_FILE && !finder_binary(inputs->finder, object))
			say("%s", finder_explain(inputs->finder, object));
	}
	return objects;
}

/* NULL if it is no ELF file. */
static struct binary *load_binary(const char *path)
{
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);
	g_autoptr(GBytes) bytes = safe_load(NO_ROOT, path);

	return bytes ? binary_create(absolute, bytes) : NULL;
}

static bool add(struct store *store, const char *path, GError **error)
{
	OWNED(binary) binary = load_binary(path);

	return binary ? add_binary(store, binary, error) : add_recording(store, path, error);
}

/* With neither an @id nor an @origin, every entry matches. */
static bool remove_matching(struct store *store, const char *id, const char *origin, GError **error)
{
	g_autoptr(GArray) entries = store_list(store);
	bool matched = !id && !origin;

	for (size_t i = 0; i < entries->len; i++) {
		const struct store_entry *entry = &g_array_index(entries, struct store_entry, i);

		if ((id && g_ascii_strcasecmp(entry->id, id) != 0) || (origin && strcmp(entry->origin, origin) != 0))
			continue;
		if (!store_remove(store, entry->id, error))
			return false;
		matched = true;
	}
	return matched || fail(error, "the store has nothing for '%s'", id ?: origin);
}

static bool purge(struct store *store, const char *path, GError **error)
{
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);

	return remove_matching(store, NULL, absolute, error);
}

static bool remove_one(struct store *store, const char *word, GError **error)
{
	OWNED(binary) binary = load_binary(word);

	if (binary && binary->build_id.size)
		return remove_matching(store, build_id_text(&binary->build_id).text, NULL, error);
	if (!word[strspn(word, "0123456789abcdefABCDEF")])
		return remove_matching(store, word, NULL, error);
	return purge(store, word, error);
}

static bool succeeded(bool done, GError **error)
{
	if (!done)
		say_error(*error);
	g_clear_error(error);
	return done;
}

/* A value is a list with commas, as in perf, unless a file has that very name. One failure does not stop the rest. */
static bool for_each_file(struct store *store, const GPtrArray *values, file_action *act)
{
	GError *error = NULL;
	bool done = true;

	for (size_t i = 0; values && i < values->len; i++) {
		const char *value = g_ptr_array_index(values, i);
		g_auto(GStrv) paths = g_strsplit(value, ",", g_file_test(value, G_FILE_TEST_EXISTS) ? 1 : -1);

		for (char **path = paths; *path; path++)
			done &= succeeded(act(store, *path, &error), &error);
	}
	return done;
}

static bool print_entries(const GArray *entries, GError **error)
{
	OWNED(output) output = output_create();

	for (size_t i = 0; i < entries->len; i++) {
		const struct store_entry *entry = &g_array_index(entries, struct store_entry, i);
		g_autofree char *origin = escape_name(entry->origin);

		output_printf(output, "%-*s %s (%" PRIu64 " bytes)\n", 2 * BUILD_ID_MAX_SIZE, entry->id, origin,
			      entry->size_bytes);
	}
	return output_finish(output, error);
}

static bool run(const struct settings *settings)
{
	bool sets_limit = settings->max_size_bytes != UINT64_MAX;
	bool changes = settings->added || settings->removed || settings->purged || settings->purge_all ||
		       settings->prune || sets_limit;
	GError *error = NULL;
	OWNED(store) store = store_open(&error);
	g_autoptr(GArray) entries = NULL;
	bool done = true;

	if (!succeeded(store && (!sets_limit || store_set_limit(store, settings->max_size_bytes, &error)), &error))
		return false;
	if (settings->purge_all)
		done &= succeeded(remove_matching(store, NULL, NULL, &error), &error);
	done &= for_each_file(store, settings->removed, remove_one);
	done &= for_each_file(store, settings->purged, purge);
	done &= for_each_file(store, settings->added, add);
	if (changes)
		done &= succeeded(store_prune(store, &error), &error);
	if (changes && !settings->list)
		return done;
	entries = store_list(store);
	g_clear_pointer(&store, store_destroy); /* a pager must not hold the lock */
	return succeeded(print_entries(entries, &error), &error) && done;
}

int buildid_cache_command(int argc, char **argv)
{
	struct settings settings = { .max_size_bytes = UINT64_MAX };
	const struct cli_command command = {
		.name = "rep buildid-cache",
		.usage = "[OPTION...]",
		.summary =
			"Keep binaries and debug files by build id, so that rep finds them after they have been replaced.",
		.examples =
			"rep buildid-cache --add ./server\nrep buildid-cache --add perf.data\nrep buildid-cache --max-size 2G --list",
		.groups = (const struct cli_group[]){ { "Options", options, &settings }, { 0 } },
	};
	bool done;

	cli_parse(&command, argc, argv);
	if (!settings.max_size_bytes)
		cli_usage_error(&command, "--max-size: 0 leaves room for nothing; --purge-all empties the store");
	done = run(&settings);
	g_clear_pointer(&settings.added, g_ptr_array_unref);
	g_clear_pointer(&settings.removed, g_ptr_array_unref);
	g_clear_pointer(&settings.purged, g_ptr_array_unref);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
