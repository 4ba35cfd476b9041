#include "common/objects/module_index.h"

#include "common/objects/loaded_module.h"
#include "common/objects/safe_open.h"
#include "format/cursor.h"

#include <fts.h>
#include <string.h>

#define DEPTH_LIMIT 12

struct module_index {
	GMutex lock;
	GHashTable *folders; /* path -> (name -> GPtrArray of paths) */
};

struct module_index *module_index_create(void)
{
	struct module_index *index = g_new0(struct module_index, 1);

	g_mutex_init(&index->lock);
	index->folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
	return index;
}

void module_index_destroy(struct module_index *index)
{
	g_hash_table_unref(index->folders);
	g_mutex_clear(&index->lock);
	g_free(index);
}

static void add_file(GHashTable *modules, const char *path)
{
	const char *suffix = g_strrstr(path, ".ko");

	if (!suffix || strchr(suffix, '/') || (suffix[3] != '\0' && suffix[3] != '.'))
		return;

	g_autofree char *key = module_name_of(path);
	GPtrArray *paths = g_hash_table_lookup(modules, key);

	if (!paths) {
		paths = g_ptr_array_new_with_free_func(g_free);
		g_hash_table_insert(modules, g_steal_pointer(&key), paths);
	}
	g_ptr_array_add(paths, g_strdup(path));
}

/* depmod's list spares walking the thousands of modules that came with the kernel. */
static bool add_listed(GHashTable *modules, const char *folder)
{
	g_autofree char *list_path = g_build_filename(folder, "modules.dep", NULL);
	g_autoptr(GBytes) list = safe_load(NO_ROOT, list_path);
	struct cursor bytes = cursor_over_bytes(list, false);
	g_autofree char *text = g_strndup((const char *)bytes.at, cursor_left(&bytes));

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		g_autofree char *path = g_strconcat(folder, "/", strsep(&line, ":"), NULL);

		if (g_str_has_prefix(path + strlen(folder), "/kernel/"))
			add_file(modules, path);
	}
	return g_hash_table_size(modules);
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Links to folders are not followed: `build` and `source` lead to whole kernel trees. */
static GHashTable *walk(const char *folder)
{
	GHashTable *modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
	bool listed = add_listed(modules, folder);
	char *roots[] = { (char *)folder, NULL };
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, compare_names);

	if (!tree)
		return modules;
	for (FTSENT *file; (file = fts_read(tree));) {
		if (file->fts_info == FTS_D &&
		    (file->fts_level >= DEPTH_LIMIT ||
		     (listed && file->fts_level == 1 && g_str_equal(file->fts_name, "kernel"))))
			fts_set(tree, file, FTS_SKIP);
		else if (file->fts_info != FTS_D && file->fts_info != FTS_DP)
			add_file(modules, file->fts_path);
	}
	fts_close(tree);
	return modules;
}

const GPtrArray *module_index_find(struct module_index *index, const char *folder, const char *name)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&index->lock);
	GHashTable *modules = g_hash_table_lookup(index->folders, folder);
	g_autofree char *key = module_name_of(name);

	if (!modules) {
		modules = walk(folder);
		g_hash_table_insert(index->folders, g_strdup(folder), modules);
	}
	return g_hash_table_lookup(modules, key);
}
