#include "common/objects/store.h"

#include "common/objects/cache_layout.h"
#include "format/descriptor.h"
#include "format/nanoseconds.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <inttypes.h>
#include <sys/file.h>

#define DEFAULT_LIMIT_BYTES (UINT64_C(8) << 30)
#define ORIGIN_FILE "origin"
#define LIMIT_FILE "limit"

struct store {
	char *folder;
	int lock_fd;
	uint64_t limit_bytes;
};

static char *read_text(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	char *text = NULL;

	g_file_get_contents(path, &text, NULL, NULL);
	return text;
}

/* Written beside its place, synced, and renamed. */
static bool write_file(const char *folder, const char *name, const void *bytes, size_t size, GError **error)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);

	return g_file_set_contents_full(path, bytes, size, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

struct store *store_open(GError **error)
{
	OWNED(store) store = g_new(struct store, 1);
	g_autofree char *limit = NULL;

	*store = (struct store){ .folder = cache_store_folder(), .lock_fd = -1 };
	if (g_mkdir_with_parents(store->folder, 0700) == 0)
		store->lock_fd = open(store->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (store->lock_fd < 0 || TEMP_FAILURE_RETRY(flock(store->lock_fd, LOCK_EX)) < 0) {
		fail_errno(error, "cannot open the store '%s'", store->folder);
		return NULL;
	}
	limit = read_text(store->folder, LIMIT_FILE);
	store->limit_bytes = (limit ? g_ascii_strtoull(limit, NULL, 10) : 0) ?: DEFAULT_LIMIT_BYTES;
	return g_steal_pointer(&store);
}

void store_destroy(struct store *store)
{
	if (!store)
		return;
	clear_fd(&store->lock_fd);
	g_free(store->folder);
	g_free(store);
}

bool store_set_limit(struct store *store, uint64_t size_bytes, GError **error)
{
	g_autofree char *text = g_strdup_printf("%" PRIu64 "\n", size_bytes);

	store->limit_bytes = size_bytes;
	return write_file(store->folder, LIMIT_FILE, text, strlen(text), error);
}

static char *entry_folder(const struct store *store, const char *id)
{
	return g_strdup_printf("%s/.build-id/%.2s/%s", store->folder, id, id + 2);
}

/* 0 if it is not there. */
static uint64_t member_size(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	struct stat status;

	return stat(path, &status) == 0 ? status.st_size : 0;
}

static uint64_t entry_size(const char *folder)
{
	return member_size(folder, "elf") + member_size(folder, "debug");
}

/* The clock of file times is too coarse to order uses that follow one another. */
static void mark_used(const char *folder)
{
	struct timespec now[2];

	clock_gettime(CLOCK_REALTIME, &now[0]);
	now[1] = now[0];
	utimensat(AT_FDCWD, folder, now, 0);
}

/* The copy gets the original's time, by which sources are judged to be newer than the build. */
static bool copy_in(const struct binary *file, const char *folder, const char *name, GError **error)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	struct stat status;

	if (!write_file(folder, name, file->image.bytes, file->image.size, error))
		return false;
	if (stat(file->path, &status) == 0)
		utimensat(AT_FDCWD, path, (struct timespec[]){ status.st_atim, status.st_mtim }, 0);
	return true;
}

bool store_add(struct store *store, const struct binary *file, const char *origin, GError **error)
{
	const char *name = binary_has_code(file) ? "elf" : "debug";
	g_autofree char *folder = NULL;
	uint64_t replaced;

	if (file->build_id.size < 2)
		return fail(error, "'%s' has no build id", file->path);
	folder = entry_folder(store, build_id_text(&file->build_id).text);
	replaced = member_size(folder, name);
	if (replaced < file->image.size) {
		if (entry_size(folder) - replaced + file->image.size > store->limit_bytes)
			return fail(error,
				    "'%s' does not fit the store's limit of %" PRIu64 " bytes; --max-size raises it",
				    file->path, store->limit_bytes);
		if (g_mkdir_with_parents(folder, 0700) < 0)
			return fail_errno(error, "cannot make '%s'", folder);
		if ((!member_size(folder, "elf") && !write_file(folder, ORIGIN_FILE, origin, strlen(origin), error)) ||
		    !copy_in(file, folder, name, error))
			return false;
	}
	mark_used(folder);
	return true;
}

static void entry_clear(void *data)
{
	struct store_entry *entry = data;

	g_free(entry->id);
	g_free(entry->origin);
}

static int compare_uses(const void *left, const void *right)
{
	const struct store_entry *a = left, *b = right;

	return (a->used_ns < b->used_ns) - (a->used_ns > b->used_ns);
}

static void list_group(const struct store *store, const char *group, GArray *entries)
{
	g_autofree char *path = g_build_filename(store->folder, ".build-id", group, NULL);
	g_autoptr(GDir) listing = strlen(group) == 2 ? g_dir_open(path, 0, NULL) : NULL;

	for (const char *rest; listing && (rest = g_dir_read_name(listing));) {
		g_autofree char *folder = g_build_filename(path, rest, NULL);
		struct store_entry entry;
		struct stat status;

		if (lstat(folder, &status) < 0 || !S_ISDIR(status.st_mode))
			continue;
		entry = (struct store_entry){ g_strconcat(group, rest, NULL),
					      read_text(folder, ORIGIN_FILE) ?: g_strdup(""), entry_size(folder),
					      timespec_ns(status.st_mtim) };
		g_array_append_val(entries, entry);
	}
}

/* Also those that an interrupted writer left empty. */
static GArray *list_all(const struct store *store)
{
	g_autofree char *path = g_build_filename(store->folder, ".build-id", NULL);
	g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
	GArray *entries = g_array_new(FALSE, FALSE, sizeof(struct store_entry));

	g_array_set_clear_func(entries, entry_clear);
	for (const char *group; listing && (group = g_dir_read_name(listing));)
		list_group(store, group, entries);
	g_array_sort(entries, compare_uses);
	return entries;
}

GArray *store_list(const struct store *store)
{
	GArray *entries = list_all(store);

	for (size_t i = entries->len; i-- > 0;) {
		if (!g_array_index(entries, struct store_entry, i).size_bytes)
			g_array_remove_index(entries, i);
	}
	return entries;
}

/* A file that is still being written has a suffix after a dot. */
static bool remove_files(const char *folder, bool unfinished_only, GError **error)
{
	g_autoptr(GDir) listing = g_dir_open(folder, 0, error);

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		if ((!unfinished_only || strchr(name, '.')) && unlink(path) < 0)
			return fail_errno(error, "cannot remove '%s'", path);
	}
	return listing;
}

bool store_remove(struct store *store, const char *id, GError **error)
{
	g_autofree char *folder = entry_folder(store, id);

	return remove_files(folder, false, error) &&
	       (rmdir(folder) == 0 || fail_errno(error, "cannot remove '%s'", folder));
}

bool store_prune(struct store *store, GError **error)
{
	g_autoptr(GArray) entries = list_all(store);
	uint64_t total_bytes = 0;

	for (size_t i = 0; i < entries->len; i++) {
		const struct store_entry *entry = &g_array_index(entries, struct store_entry, i);
		g_autofree char *folder = entry_folder(store, entry->id);
		bool stays = entry->size_bytes && total_bytes + entry->size_bytes <= store->limit_bytes;

		total_bytes += entry->size_bytes;
		if (!(stays ? remove_files(folder, true, error) : store_remove(store, entry->id, error)))
			return false;
	}
	return true;
}

void store_note_use(const char *path)
{
	g_autofree char *store_folder = cache_store_folder(), *folder = g_path_get_dirname(path);

	if (g_str_has_prefix(path, store_folder))
		mark_used(folder);
}
