#include "common/symbols/kernel_symbols.h"

#include "common/cli/message.h"
#include "common/objects/identity.h"
#include "format/features.h"

#include <errno.h>
#include <sys/resource.h>

#define NICENESS_GAIN 10

struct kernel_symbols {
	struct finder *finder;
	const char *chosen_path;
	struct build_id running;
	GMutex lock;
	GHashTable *lists; /* path or build id -> struct kallsyms, or NULL where there is none */
	GMutex releases_lock;
	GHashTable *by_release; /* -> struct build_id of a recorded kernel */
};

struct kernel_symbols *kernel_symbols_create(struct finder *finder, const char *kallsyms_path)
{
	struct kernel_symbols *symbols = g_new0(struct kernel_symbols, 1);

	symbols->finder = finder;
	symbols->chosen_path = kallsyms_path;
	symbols->running = build_id_of_running_kernel();
	g_mutex_init(&symbols->lock);
	g_mutex_init(&symbols->releases_lock);
	symbols->lists = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)kallsyms_destroy);
	symbols->by_release = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return symbols;
}

void kernel_symbols_destroy(struct kernel_symbols *symbols)
{
	if (!symbols)
		return;
	g_hash_table_unref(symbols->lists);
	g_hash_table_unref(symbols->by_release);
	g_mutex_clear(&symbols->lock);
	g_mutex_clear(&symbols->releases_lock);
	g_free(symbols);
}

static char *carried_key(const char *release)
{
	return g_strconcat("carried for ", release, NULL);
}

static void add_carried_list(struct kernel_symbols *symbols, const char *release, GBytes *text)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&symbols->lock);
	g_autofree char *key = carried_key(release);

	if (!g_hash_table_contains(symbols->lists, key))
		g_hash_table_insert(symbols->lists, g_steal_pointer(&key), kallsyms_parse(text));
}

static const struct kallsyms *carried_list(struct kernel_symbols *symbols, const char *release)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&symbols->lock);
	g_autofree char *key = carried_key(release);

	return g_hash_table_lookup(symbols->lists, key);
}

void kernel_symbols_add_recording(struct kernel_symbols *symbols, const struct header *header)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&symbols->releases_lock);
	const char *release = header_string(header, FEATURE_OSRELEASE);
	struct cursor ids = header_feature(header, FEATURE_BUILD_ID);
	struct build_id_entry entry;

	if (header->features[FEATURE_CARRIED_KALLSYMS])
		add_carried_list(symbols, release, header->features[FEATURE_CARRIED_KALLSYMS]);
	while (release && feature_read_build_id(&ids, &entry)) {
		if (strcmp(entry.path, "[kernel.kallsyms]") == 0)
			g_hash_table_insert(symbols->by_release, g_strdup(release),
					    g_memdup2(&entry.id, sizeof(entry.id)));
	}
}

static struct build_id kernel_id_of(struct kernel_symbols *symbols, const struct object *object)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&symbols->releases_lock);
	const struct build_id *id = object->release ? g_hash_table_lookup(symbols->by_release, object->release) : NULL;

	if (object->kind == OBJECT_KERNEL)
		return object->build_id;
	return id && !object->guest ? *id : (struct build_id){ 0 };
}

static struct kallsyms *load_saved(struct finder *finder, const struct build_id *id)
{
	g_autoptr(GBytes) text = finder_saved_kallsyms(finder, id);

	return text ? kallsyms_parse(text) : NULL;
}

/* Most reports end up waiting for the kernel to print its list, so our other threads should not share that core. */
static struct kallsyms *read_urgently(const char *path)
{
	int niceness = getpriority(PRIO_PROCESS, 0); /* on Linux, this thread's */
	bool raised = setpriority(PRIO_PROCESS, 0, niceness - NICENESS_GAIN) == 0;
	struct kallsyms *list = kallsyms_read(path);

	if (raised)
		setpriority(PRIO_PROCESS, 0, niceness);
	return list;
}

/* From @path, or else the copy that was saved for @id. */
static const struct kallsyms *load_once(struct kernel_symbols *symbols, const char *path, const struct build_id *id)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&symbols->lock);
	g_autofree char *key = g_strdup(path ?: build_id_text(id).text);
	void *list;

	if (g_hash_table_lookup_extended(symbols->lists, key, NULL, &list))
		return list;
	list = path ? read_urgently(path) : load_saved(symbols->finder, id);
	if (!list && path && path == symbols->chosen_path)
		say("--kallsyms is not used: cannot read '%s': %s", path, g_strerror(errno));
	g_hash_table_insert(symbols->lists, g_steal_pointer(&key), list);
	return list;
}

bool kallsyms_is_of_boot(const struct kallsyms *list, const struct object *kernel)
{
	const struct symbol *anchor =
		list && kernel->anchor ? symbol_table_find_name(list->kernel, kernel->anchor) : NULL;

	return anchor && anchor->start == kernel->load_address;
}

static const struct kallsyms *live_list_for(struct kernel_symbols *symbols, const struct object *object,
					    const struct build_id *id)
{
	const struct kallsyms *live;

	if (object->guest)
		return NULL;
	if (id->size ? build_id_equal(id, &symbols->running) : is_running_release(object->release))
		return load_once(symbols, LIVE_KALLSYMS, NULL);
	if (id->size || object->release || object->kind != OBJECT_KERNEL)
		return NULL;
	/* A killed perf leaves nothing to tell its kernel by but the address. */
	live = load_once(symbols, LIVE_KALLSYMS, NULL);
	return kallsyms_is_of_boot(live, object) ? live : NULL;
}

const struct kallsyms *kernel_symbols_for(struct kernel_symbols *symbols, const struct object *object)
{
	struct build_id id = kernel_id_of(symbols, object);
	const struct kallsyms *carried = carried_list(symbols, object->release), *saved = NULL, *live;

	if (symbols->chosen_path && !object->guest)
		return load_once(symbols, symbols->chosen_path, NULL);
	if (carried && !object->guest)
		return carried;
	/* Reading a copy takes a tenth of the time that the kernel needs to print the list. Modules come and go. */
	if (object->kind == OBJECT_KERNEL)
		saved = load_once(symbols, NULL, &id);
	if (kallsyms_is_of_boot(saved, object))
		return saved;
	live = live_list_for(symbols, object, &id);
	return live && live->kernel->count ? live : load_once(symbols, NULL, &id) ?: live;
}
