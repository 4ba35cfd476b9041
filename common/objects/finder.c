#include "common/objects/finder.h"

#include "common/objects/cache_layout.h"
#include "common/objects/safe_open.h"
#include "common/objects/search.h"
#include "format/descriptor.h"
#include "format/error.h"

#include <fcntl.h>
#include <sys/stat.h>

/* What is known of one object. The lock is held while searching, so other objects go on in parallel. */
struct findings {
	GMutex lock;
	const struct object *object;
	int root_fd;
	bool binary_searched, debug_searched, shared_searched;
	bool verified;
	struct binary *binary, *separate_debug, *shared_debug;
	char *offer_refusal;
	char *explanation;
	GPtrArray *named_paths;
};

/* Many objects share a root, which is held once. */
struct root {
	int fd;
	struct statx identity;
};

struct finder {
	struct places places;
	GMutex lock;
	GHashTable *findings; /* by object */
	GArray *roots;
};

static void findings_destroy(void *data)
{
	struct findings *findings = data;

	binary_destroy(findings->binary);
	binary_destroy(findings->separate_debug);
	binary_destroy(findings->shared_debug);
	g_free(findings->offer_refusal);
	g_free(findings->explanation);
	g_ptr_array_unref(findings->named_paths);
	g_mutex_clear(&findings->lock);
	g_free(findings);
}

struct finder *finder_create(const struct finder_opts *opts)
{
	struct finder *finder = g_new0(struct finder, 1);

	places_init(&finder->places, opts);
	g_mutex_init(&finder->lock);
	finder->findings = g_hash_table_new_full(NULL, NULL, NULL, findings_destroy);
	finder->roots = g_array_new(FALSE, FALSE, sizeof(struct root));
	return finder;
}

void finder_destroy(struct finder *finder)
{
	if (!finder)
		return;
	for (size_t i = 0; i < finder->roots->len; i++)
		clear_fd(&g_array_index(finder->roots, struct root, i).fd);
	g_array_unref(finder->roots);
	g_hash_table_unref(finder->findings);
	g_mutex_clear(&finder->lock);
	places_deinit(&finder->places);
	g_free(finder);
}

static struct findings *lock_findings(struct finder *finder, const struct object *object)
{
	struct findings *findings;

	g_mutex_lock(&finder->lock);
	findings = g_hash_table_lookup(finder->findings, object);
	if (!findings) {
		findings = g_new0(struct findings, 1);
		g_mutex_init(&findings->lock);
		findings->object = object;
		findings->root_fd = NO_ROOT;
		findings->named_paths = g_ptr_array_new_with_free_func(g_free);
		g_hash_table_insert(finder->findings, (void *)object, findings);
	}
	g_mutex_unlock(&finder->lock);
	g_mutex_lock(&findings->lock);
	return findings;
}

static void unlock_findings(struct findings **findings)
{
	g_mutex_unlock(&(*findings)->lock);
}

#define LOCKED __attribute__((cleanup(unlock_findings)))

static struct search begin_search(struct finder *finder, const struct findings *findings, enum search_goal goal)
{
	return (struct search){ .places = &finder->places,
				.object = findings->object,
				.root_fd = findings->root_fd,
				.goal = goal,
				.build_id = findings->object->build_id };
}

/* On failure the result is an invalid descriptor other than NO_ROOT, within which nothing is found. */
static int hold_root(struct finder *finder, int root_fd)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&finder->lock);
	struct root root = { 0 };

	if (statx(root_fd, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &root.identity) < 0)
		return -EBADF;
	for (size_t i = 0; (root.identity.stx_mask & STATX_MNT_ID) && i < finder->roots->len; i++) {
		const struct root *held = &g_array_index(finder->roots, struct root, i);

		if (held->identity.stx_mnt_id == root.identity.stx_mnt_id &&
		    held->identity.stx_ino == root.identity.stx_ino)
			return held->fd;
	}
	root.fd = fcntl(root_fd, F_DUPFD_CLOEXEC, 0);
	if (root.fd < 0)
		return -EBADF;
	g_array_append_val(finder->roots, root);
	return root.fd;
}

static void consider_offer(struct finder *finder, struct findings *findings, const char *label, GBytes *image)
{
	struct search search = begin_search(finder, findings, SEARCH_BINARY);

	if (findings->binary)
		return;
	search_try_bytes(&search, label, image, -1);
	findings->binary = search.found;
	findings->verified = search.verified;
	g_free(findings->offer_refusal);
	findings->offer_refusal = search.refusal;
}

void finder_offer_file(struct finder *finder, const struct object *object, int fd, int root_fd)
{
	int held_root_fd = root_fd == NO_ROOT ? NO_ROOT : hold_root(finder, root_fd);
	LOCKED struct findings *findings = lock_findings(finder, object);
	AUTO_CLOSE int readable = fd < 0 ? -1 : safe_reopen(fd);
	/* A descriptor that is open for reading works even where this process may not open the file itself. */
	g_autoptr(GBytes) image = fd < 0 ? NULL : safe_map(readable < 0 ? fd : readable);

	findings->root_fd = held_root_fd;
	consider_offer(finder, findings, object->path, image);
	findings->verified |= findings->binary != NULL;
}

void finder_offer_image(struct finder *finder, const struct object *object, GBytes *image)
{
	LOCKED struct findings *findings = lock_findings(finder, object);

	consider_offer(finder, findings, object->path, image);
}

/* What has been handed out already must stay. */
static void adopt(struct findings *findings, struct binary *file)
{
	struct binary **role = binary_has_code(file) ? &findings->binary : &findings->separate_debug;

	if (*role) {
		binary_destroy(file);
		return;
	}
	*role = file;
	findings->verified = true;
	findings->debug_searched |= role == &findings->separate_debug;
}

bool finder_offer_path(struct finder *finder, const struct object *object, const char *path, GError **error)
{
	LOCKED struct findings *findings = lock_findings(finder, object);
	g_autoptr(GBytes) image = safe_load(NO_ROOT, path);
	struct search search = begin_search(finder, findings, SEARCH_ANY);
	g_autofree char *refusal = NULL;

	if (!image)
		return fail_errno(error, "cannot read '%s'", path);
	search_try_bytes(&search, path, image, -1);
	refusal = search.refusal;
	if (!search.found)
		return fail(error, "%s%s%s", refusal, object->build_id.size ? ", and the recording has " : "",
			    build_id_text(&object->build_id).text);
	adopt(findings, search.found);
	return true;
}

void finder_add_member(struct finder *finder, const char *name, GBytes *content)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&finder->places.members_lock);

	g_hash_table_insert(finder->places.members, g_strdup(name), g_bytes_ref(content));
}

void finder_note_recording(struct finder *finder, const char *path)
{
	struct statx times;

	if (statx(AT_FDCWD, path, 0, STATX_BTIME | STATX_MTIME, &times) == 0 && times.stx_mask & STATX_BTIME)
		g_array_append_val(finder->places.recordings, times);
}

bool object_may_have_files(const struct object *object)
{
	return object->kind == OBJECT_FILE || object->kind == OBJECT_VDSO || object->kind == OBJECT_KERNEL ||
	       object->kind == OBJECT_MODULE;
}

/* For a container that still runs. The pid may be another process's by now, so only an identity will do. */
static void search_in_process(struct finder *finder, struct findings *findings, struct search *failed)
{
	const struct object *object = findings->object;

	if (!finder->places.opts.ask_processes || !object->first_pid || object->guest ||
	    !(object->build_id.size || object->content_hash || object->inode.number))
		return;

	AUTO_CLOSE int root_fd = safe_open_root(object->first_pid);
	struct search search = begin_search(finder, findings, SEARCH_BINARY);

	if (root_fd < 0)
		return;
	search.root_fd = root_fd;
	search_try_path(&search, PATH_RECORDED, "%s", object->path);
	g_free(search.refusal);
	if (!search.found)
		return;
	failed->found = search.found;
	failed->verified = search.verified;
	findings->root_fd = hold_root(finder, root_fd);
}

static const struct binary *find_binary(struct finder *finder, struct findings *findings)
{
	struct search search = begin_search(finder, findings, SEARCH_BINARY);

	if (findings->binary || findings->binary_searched || !object_may_have_files(findings->object))
		return findings->binary;
	search.refusal = g_steal_pointer(&findings->offer_refusal);
	search_for_binary(&search);
	if (!search.done)
		search_in_process(finder, findings, &search);
	findings->binary_searched = true;
	findings->debug_searched |= search.misidentified;
	findings->binary = search.found;
	findings->verified = search.found ? search.verified : findings->object->build_id.size > 0;
	findings->explanation = search.found ? NULL : search_explain(&search);
	g_free(search.refusal);
	return findings->binary;
}

static const struct binary *find_debug_file(struct finder *finder, struct findings *findings)
{
	const struct binary *binary = find_binary(finder, findings);
	const struct binary *separate;

	if (binary && binary_has_dwarf(binary))
		return binary;
	if (!findings->debug_searched && object_may_have_files(findings->object)) {
		struct search search = begin_search(finder, findings, SEARCH_DEBUG_FILE);

		if (binary)
			search.build_id = binary->build_id;
		search_for_debug_file(&search, binary);
		findings->debug_searched = true;
		findings->separate_debug = search.found;
		g_free(search.refusal);
	}
	separate = findings->separate_debug;
	return binary && binary_section(binary, ".symtab") && !(separate && binary_has_dwarf(separate)) ? binary
													: separate;
}

const struct binary *finder_binary(struct finder *finder, const struct object *object)
{
	LOCKED struct findings *findings = lock_findings(finder, object);

	return find_binary(finder, findings);
}

const struct binary *finder_debug_file(struct finder *finder, const struct object *object)
{
	LOCKED struct findings *findings = lock_findings(finder, object);

	return find_debug_file(finder, findings);
}

const struct binary *finder_shared_debug_file(struct finder *finder, const struct object *object)
{
	LOCKED struct findings *findings = lock_findings(finder, object);
	const struct binary *debug = find_debug_file(finder, findings);

	if (debug && !findings->shared_searched) {
		struct search search = begin_search(finder, findings, SEARCH_ANY);

		search_for_shared_debug_file(&search, debug);
		findings->shared_searched = true;
		findings->shared_debug = search.found;
		g_free(search.refusal);
	}
	return findings->shared_debug;
}

static GBytes *load_from_folders(const struct search *search, const GPtrArray *folders, const char *name)
{
	GBytes *bytes = NULL;

	for (size_t i = 0; !bytes && i < folders->len; i++) {
		g_autofree char *path = g_build_filename(g_ptr_array_index(folders, i), name, NULL);

		bytes = search_load(search, PATH_LOCAL, path);
	}
	return bytes;
}

GBytes *finder_named_file(struct finder *finder, const struct object *object, const char *path)
{
	LOCKED struct findings *findings = lock_findings(finder, object);
	struct search search = begin_search(finder, findings, SEARCH_DEBUG_FILE);
	g_autofree char *name = g_path_get_basename(path);
	GBytes *bytes = places_member(&finder->places, path) ?: search_load(&search, PATH_IN_ROOT, path);

	if (!bytes && finder->places.opts.debug_dirs)
		bytes = load_from_folders(&search, finder->places.opts.debug_dirs, name);
	if (bytes && !g_ptr_array_find_with_equal_func(findings->named_paths, path, g_str_equal, NULL))
		g_ptr_array_add(findings->named_paths, g_strdup(path));
	return bytes;
}

GPtrArray *finder_named_paths(struct finder *finder, const struct object *object)
{
	LOCKED struct findings *findings = lock_findings(finder, object);
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	for (size_t i = 0; i < findings->named_paths->len; i++)
		g_ptr_array_add(paths, g_strdup(g_ptr_array_index(findings->named_paths, i)));
	return paths;
}

GBytes *finder_saved_kallsyms(struct finder *finder, const struct build_id *kernel)
{
	struct search search = { .places = &finder->places, .root_fd = NO_ROOT };
	g_autofree char *name = cache_member_name(kernel, "/kallsyms");
	g_autofree char *literal = g_strdup_printf("[kernel.kallsyms]/%s/kallsyms", build_id_text(kernel).text);

	if (!kernel->size)
		return NULL;
	return places_member(&finder->places, name) ?: load_from_folders(&search, finder->places.caches, name) ?:
		       load_from_folders(&search, finder->places.caches, literal) ?:
		       load_from_folders(&search, finder->places.debug_folders, name);
}

bool finder_verified(struct finder *finder, const struct object *object)
{
	LOCKED struct findings *findings = lock_findings(finder, object);

	find_binary(finder, findings);
	return findings->verified;
}

const char *finder_explain(struct finder *finder, const struct object *object)
{
	LOCKED struct findings *findings = lock_findings(finder, object);

	find_binary(finder, findings);
	return findings->explanation;
}

int finder_root(struct finder *finder, const struct object *object)
{
	LOCKED struct findings *findings = lock_findings(finder, object);

	return findings->root_fd;
}

bool finder_has_servers(const struct finder *finder)
{
	return finder->places.server;
}

const struct finder_opts *finder_options(const struct finder *finder)
{
	return &finder->places.opts;
}
