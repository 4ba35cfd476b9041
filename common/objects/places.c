/* Where binaries and debug files may lie. Any guess is harmless, since each candidate is held to the identity. */
#include "common/objects/search.h"

#include "common/objects/cache_layout.h"
#include "common/objects/identity.h"
#include "common/objects/module_index.h"
#include "common/objects/safe_open.h"
#include "common/objects/store.h"
#include "common/objects/symbol_server.h"

#include <sys/stat.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"
#define SHORTEST_BUILD_ID 8

void places_init(struct places *places, const struct finder_opts *opts)
{
	*places = (struct places){
		.opts = *opts,
		.debug_folders = g_ptr_array_new_with_free_func(g_free),
		.caches = g_ptr_array_new_with_free_func(g_free),
		.modules = module_index_create(),
		.server = opts->ask_servers ? symbol_server_create() : NULL,
		.recordings = g_array_new(FALSE, FALSE, sizeof(struct statx)),
		.members = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref),
	};
	g_mutex_init(&places->members_lock);
	for (size_t i = 0; opts->debug_dirs && i < opts->debug_dirs->len; i++)
		g_ptr_array_add(places->debug_folders, g_strdup(g_ptr_array_index(opts->debug_dirs, i)));
	g_ptr_array_add(places->debug_folders, g_build_filename(opts->symfs ?: "", SYSTEM_DEBUG_FOLDER, NULL));
	if (opts->skip_caches)
		return;
	g_ptr_array_add(places->caches, cache_store_folder());
	g_ptr_array_add(places->caches, g_build_filename(opts->symfs ?: g_get_home_dir(), ".debug", NULL));
}

void places_deinit(struct places *places)
{
	g_ptr_array_unref(places->debug_folders);
	g_ptr_array_unref(places->caches);
	module_index_destroy(places->modules);
	symbol_server_destroy(places->server);
	g_array_unref(places->recordings);
	g_hash_table_unref(places->members);
	g_mutex_clear(&places->members_lock);
}

GBytes *places_member(struct places *places, const char *name)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&places->members_lock);
	GBytes *bytes = g_hash_table_lookup(places->members, name);

	return bytes ? g_bytes_ref(bytes) : NULL;
}

static void try_in_folders(struct search *search, const GPtrArray *folders, const char *name, const char *suffix)
{
	/* These folders are outside the object's root, so a name that it chose must not climb out of them. */
	if (search->root_fd != NO_ROOT && strstr(name, "../"))
		return;
	for (size_t i = 0; i < folders->len; i++)
		search_try_path(search, PATH_LOCAL, "%s/%s%s", (const char *)g_ptr_array_index(folders, i),
				name + (name[0] == '/'), suffix);
}

static void try_id_of_size(struct search *search, size_t size)
{
	static const char *const members[] = { "/debug", "/elf", "/vdso", "" }; /* the last as perf wrote before 4.8 */
	struct build_id id = build_id_from(search->build_id.bytes, size);
	g_autofree char *stem = cache_member_name(&id, "");
	bool wants_debug = search->goal != SEARCH_BINARY;

	for (size_t i = !wants_debug; i < G_N_ELEMENTS(members); i++) {
		g_autofree char *name = g_strconcat(stem, members[i], NULL);

		search_try_member(search, name);
	}
	try_in_folders(search, search->places->debug_folders, stem, wants_debug ? ".debug" : "");
	if (wants_debug && search->root_fd != NO_ROOT)
		search_try_path(search, PATH_IN_ROOT, SYSTEM_DEBUG_FOLDER "/%s.debug", stem);
	for (size_t i = !wants_debug; i < G_N_ELEMENTS(members); i++)
		try_in_folders(search, search->places->caches, stem, members[i]);
	if (search->found && search->places->caches->len)
		store_note_use(search->found->path);
	/* An unpacked archive, given as a debug folder. */
	for (size_t i = !wants_debug; search->places->opts.debug_dirs && members[i][0]; i++)
		try_in_folders(search, search->places->opts.debug_dirs, stem, members[i]);
}

/* Old recordings pad a short id with zeros. */
static void try_by_build_id(struct search *search)
{
	static const uint8_t padding[4];
	size_t size = search->build_id.size;

	if (!size || search->done)
		return;
	try_id_of_size(search, size);
	for (; size > SHORTEST_BUILD_ID && memcmp(search->build_id.bytes + size - 4, padding, 4) == 0; size -= 4)
		try_id_of_size(search, size - 4);
}

static void try_server(struct search *search)
{
	g_autofree char *path = NULL;
	struct build_id running;

	if (search->done || !search->places->server || !search->build_id.size)
		return;
	/* A kernel's debug file takes a gigabyte, and the running one can be named without it. */
	running = build_id_of_running_kernel();
	if (build_id_equal(&search->build_id, &running))
		return;
	path = symbol_server_fetch(search->places->server, &search->build_id,
				   search->goal == SEARCH_BINARY ? SERVED_EXECUTABLE : SERVED_DEBUG_INFO);
	if (path)
		search_try_path(search, PATH_LOCAL, "%s", path);
}

/* It comes from the recording, and goes into paths. */
static const char *release_of(const struct object *object)
{
	const char *release = object->release;

	return release && release[0] && release[0] != '.' && !strchr(release, '/') ? release : NULL;
}

static void try_kernel_images(struct search *search)
{
	const char *release = release_of(search->object);

	if (release) {
		g_autofree char *name = g_strconcat("vmlinux-", release, NULL);

		try_in_folders(search, search->places->debug_folders, name, "");
		search_try_path(search, PATH_IN_ROOT, SYSTEM_DEBUG_FOLDER "/boot/%s", name);
		search_try_path(search, PATH_IN_ROOT, SYSTEM_DEBUG_FOLDER "/lib/modules/%s/vmlinux", release);
		search_try_path(search, PATH_IN_ROOT, "/boot/%s", name);
		search_try_path(search, PATH_IN_ROOT, "/lib/modules/%s/build/vmlinux", release);
	}
	if (!search->build_id.size)
		return;
	try_in_folders(search, search->places->debug_folders, "vmlinux", "");
	search_try_path(search, PATH_IN_ROOT, "/boot/vmlinux");
	search_try_path(search, PATH_IN_ROOT, "vmlinux");
}

static void try_modules_under(struct search *search, const char *folder)
{
	const GPtrArray *paths =
		search->done ? NULL : module_index_find(search->places->modules, folder, search->object->name);

	for (size_t i = 0; paths && i < paths->len; i++)
		search_try_path(search, PATH_LOCAL, "%s", (const char *)g_ptr_array_index(paths, i));
}

static void try_modules(struct search *search)
{
	static const char *const trees[] = { "/lib/modules", SYSTEM_DEBUG_FOLDER "/lib/modules", "/usr/lib/modules" };
	const struct finder_opts *opts = &search->places->opts;
	const char *release = release_of(search->object);

	for (size_t i = 0; opts->debug_dirs && i < opts->debug_dirs->len; i++)
		try_modules_under(search, g_ptr_array_index(opts->debug_dirs, i));
	for (size_t i = 0; release && i < G_N_ELEMENTS(trees); i++) {
		g_autofree char *folder = g_build_filename(opts->symfs ?: "", trees[i], release, NULL);

		try_modules_under(search, folder);
	}
	if (search->build_id.size && search->object->name[0] == '[') /* as after `insmod ./NAME.ko` */
		search_try_path(search, PATH_LOCAL, "./%.*s.ko", (int)strcspn(search->object->name + 1, "]/"),
				search->object->name + 1);
}

static void try_vdso_images(struct search *search)
{
	const struct object *object = search->object;
	const char *release = release_of(object);
	struct span own = own_vdso_image();
	g_autoptr(GBytes) image = g_bytes_new_static(own.bytes, own.size);

	if (own.size && (search->build_id.size || (strcmp(object->path, "[vdso]") == 0 && is_running_release(release))))
		search_try_bytes(search, "this machine's vdso", image, -1);
	if (release && search->build_id.size) {
		search_try_path(search, PATH_IN_ROOT, "/lib/modules/%s/vdso/vdso64.so", release);
		search_try_path(search, PATH_IN_ROOT, "/lib/modules/%s/vdso/vdso32.so", release);
		search_try_path(search, PATH_IN_ROOT, "/lib/modules/%s/vdso/vdso.so", release);
	}
}

/* Copies of the file in the folders that the user named, at its path or by its name alone. */
static void try_copies(struct search *search, const char *suffix)
{
	const char *path = search->object->path;
	g_autofree char *name = g_path_get_basename(path);

	try_in_folders(search, search->places->debug_folders, path, suffix);
	try_in_folders(search, search->places->debug_folders, name, suffix);
	if (search->places->opts.symfs)
		search_try_path(search, PATH_IN_ROOT, "%s%s", name, suffix);
}

static void try_places_of_kind(struct search *search)
{
	if (search->object->kind == OBJECT_KERNEL)
		try_kernel_images(search);
	else if (search->object->kind == OBJECT_MODULE)
		try_modules(search);
	else if (search->object->kind == OBJECT_VDSO)
		try_vdso_images(search);
}

void search_for_binary(struct search *search)
{
	const struct object *object = search->object;
	bool has_identity = object->build_id.size || object->content_hash;

	if (object->guest && !has_identity) /* its paths mean nothing here */
		return;
	search_try_member(search, object->path);
	if (object->path[0] == '/')
		search_try_path(search, PATH_RECORDED, "%s", object->path);
	try_by_build_id(search);
	try_places_of_kind(search);
	if (object->path[0] == '/' && has_identity)
		try_copies(search, "");
	try_server(search);
}

static void try_debug_link(struct search *search, const struct binary *binary)
{
	g_autoptr(GBytes) link = binary_section_bytes(binary, ".gnu_debuglink");
	struct cursor cursor = cursor_over_bytes(link, binary->swapped);
	const char *name = cursor_string(&cursor);
	g_autofree char *folder = g_path_get_dirname(search->object->path);
	g_autofree char *beside = g_build_filename(folder, name, NULL);
	g_autofree char *found_in = g_path_get_dirname(binary->path);

	cursor_take(&cursor, 3 - strlen(name) % 4);
	search->crc = cursor_u32(&cursor);
	search->has_crc = !cursor.overrun;
	if (!search->has_crc)
		return;
	search_try_member(search, beside);
	search_try_path(search, PATH_IN_ROOT, "%s", beside);
	search_try_path(search, PATH_IN_ROOT, "%s/.debug/%s", folder, name);
	if (search->root_fd == NO_ROOT)
		search_try_path(search, PATH_LOCAL, "%s/%s", found_in, name);
	else
		search_try_path(search, PATH_IN_ROOT, SYSTEM_DEBUG_FOLDER "%s", beside);
	try_in_folders(search, search->places->debug_folders, beside, "");
	try_in_folders(search, search->places->debug_folders, name, "");
}

void search_for_debug_file(struct search *search, const struct binary *binary)
{
	const struct object *object = search->object;

	try_by_build_id(search);
	if (binary)
		try_debug_link(search, binary);
	if (!search->build_id.size)
		return;
	try_places_of_kind(search);
	if (object->path[0] == '/') {
		search_try_path(search, PATH_IN_ROOT, "%s.debug", object->path);
		if (!binary)
			search_try_path(search, PATH_IN_ROOT, "%s", object->path);
		try_copies(search, ".debug");
		try_copies(search, "");
	}
	try_server(search);
}

static void try_shared_path(struct search *search, const struct binary *debug, const char *path)
{
	g_autofree char *name = g_path_get_basename(path);

	search_try_member(search, path);
	if (path[0] == '/') {
		search_try_path(search, PATH_IN_ROOT, "%s", path);
	} else {
		g_autofree char *real = search->root_fd == NO_ROOT ? realpath(debug->path, NULL) : NULL;
		g_autofree char *folder = g_path_get_dirname(real ?: debug->path);

		search_try_path(search, real ? PATH_LOCAL : PATH_IN_ROOT, "%s/%s", folder, path);
	}
	if (strstr(path, "/.dwz/"))
		try_in_folders(search, search->places->debug_folders, strstr(path, "/.dwz/"), "");
	try_in_folders(search, search->places->debug_folders, name, "");
}

void search_for_shared_debug_file(struct search *search, const struct binary *debug)
{
	g_autofree char *supplement_path = NULL;
	g_autoptr(GBytes) checksum = supplement_link_read(debug, &supplement_path);
	g_autoptr(GBytes) link = binary_section_bytes(debug, ".gnu_debugaltlink");
	struct cursor cursor = cursor_over_bytes(link, debug->swapped);
	const char *path = cursor_string(&cursor);

	search->build_id = build_id_from(cursor.at, cursor_left(&cursor));
	search->supplement_checksum = checksum;
	if (search->build_id.size || checksum) {
		try_by_build_id(search);
		try_shared_path(search, debug, supplement_path ?: path);
		try_server(search);
	}
	search->supplement_checksum = NULL;
}
