#include "record/events/tracefs.h"

#include "format/descriptor.h"
#include "format/error.h"
#include "format/put.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/vfs.h>
#include <tracefs.h>

#define USUAL_FOLDER "/sys/kernel/tracing"

/* The descriptor stays open: it is all that holds the mount. */
static char *mount_detached(GError **error)
{
	AUTO_CLOSE int context = fsopen("tracefs", FSOPEN_CLOEXEC);
	int root = -1;

	if (context >= 0 && fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
		root = fsmount(context, FSMOUNT_CLOEXEC, 0);
	if (root >= 0)
		return g_strdup_printf("/proc/self/fd/%d", root);
	if (errno == ENODEV)
		fail(error, "this kernel has no tracefs (CONFIG_FTRACE)");
	else
		fail(error,
		     "tracefs is not mounted, and we cannot mount it (%s); run as root, or: sudo mount -t tracefs nodev " USUAL_FOLDER,
		     g_strerror(errno));
	return NULL;
}

static char *find_or_mount(GError **error)
{
	const char *mounted = NULL;
	struct statfs usual;

	if (statfs(USUAL_FOLDER, &usual) == 0 && usual.f_type == TRACEFS_MAGIC)
		mounted = USUAL_FOLDER;
	else if (tracefs_tracing_dir_is_mounted(false, &mounted) != 1)
		return mount_detached(error);
	if (faccessat(AT_FDCWD, mounted, R_OK | X_OK, AT_EACCESS) == 0)
		return g_strdup(mounted);
	fail(error, "only root may read %s; run as root, or: sudo mount -o remount,mode=750,gid=%u %s", mounted,
	     getgid(), mounted);
	return NULL;
}

const char *tracefs_reach(GError **error)
{
	/* libtracefs has one folder for the whole process, so we have too. */
	static char *folder;

	if (!folder && (folder = find_or_mount(error)))
		tracefs_set_tracing_dir(folder);
	return folder;
}

/* One read, where walking the folders takes a stat() for each. It lacks the tracer's own events. */
static GStrv all_tracepoints(void)
{
	g_autofree char *listed = tracefs_instance_file_read(NULL, "available_events", NULL);

	return g_strsplit(listed ?: "", "\n", -1);
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

GStrv tracepoints_match(const char *system_pattern, const char *name_pattern, GError **error)
{
	if (!tracefs_reach(error))
		return NULL;

	g_autofree char *pattern = g_strconcat(system_pattern, ":", name_pattern, NULL);
	g_auto(GStrv) all = all_tracepoints();
	GPtrArray *found = g_ptr_array_new();

	for (char **name = all; *name; name++)
		if (fnmatch(pattern, *name, 0) == 0)
			g_ptr_array_add(found, g_strdup(*name));
	g_ptr_array_sort(found, compare_strings);
	g_ptr_array_add(found, NULL);
	return (GStrv)g_ptr_array_free(found, FALSE);
}

char *tracepoint_read(const char *tracepoint, const char *file)
{
	g_auto(GStrv) parts = g_strsplit(tracepoint, ":", 2);

	return tracefs_event_file_read(NULL, parts[0], parts[1], file, NULL);
}

/* A file that cannot be read is stored empty. */
static void put_file(GByteArray *out, const char *file, size_t size_bytes)
{
	g_autofree char *text = tracefs_instance_file_read(NULL, file, NULL);
	size_t size = text ? strlen(text) : 0;

	if (size_bytes == sizeof(uint32_t))
		put_u32(out, size);
	else
		put_u64(out, size);
	put_bytes(out, text, size);
}

static bool put_formats(GByteArray *out, const GPtrArray *tracepoints, GError **error)
{
	put_u32(out, tracepoints ? tracepoints->len : 0);
	for (size_t i = 0; tracepoints && i < tracepoints->len; i++) {
		g_autofree char *format = tracepoint_read(tracepoints->pdata[i], "format");

		if (!format)
			return fail_errno(error, "cannot read the format of %s", (char *)tracepoints->pdata[i]);
		put_u64(out, strlen(format));
		put_bytes(out, format, strlen(format));
	}
	return true;
}

/* From a system's name to its distinct tracepoints. */
static GHashTable *group_by_system(const char *const *tracepoints)
{
	GHashTable *systems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);

	for (; *tracepoints; tracepoints++) {
		g_autofree char *system = g_strndup(*tracepoints, strcspn(*tracepoints, ":"));
		GPtrArray *members = g_hash_table_lookup(systems, system);

		if (!members) {
			members = g_ptr_array_new();
			g_hash_table_insert(systems, g_steal_pointer(&system), members);
		}
		if (!g_ptr_array_find_with_equal_func(members, *tracepoints, g_str_equal, NULL))
			g_ptr_array_add(members, (char *)*tracepoints);
	}
	return systems;
}

static bool put_systems(GByteArray *out, const char *const *tracepoints, GError **error)
{
	g_autoptr(GHashTable) systems = group_by_system(tracepoints);
	GHashTableIter each;
	void *system, *members;

	if (!put_formats(out, g_hash_table_lookup(systems, "ftrace"), error))
		return false;
	g_hash_table_remove(systems, "ftrace");
	put_u32(out, g_hash_table_size(systems));
	for (g_hash_table_iter_init(&each, systems); g_hash_table_iter_next(&each, &system, &members);) {
		put_string(out, system, 1);
		if (!put_formats(out, members, error))
			return false;
	}
	return true;
}

GBytes *tracing_data_make(const char *const *tracepoints, GError **error)
{
	g_autoptr(GByteArray) out = g_byte_array_new();

	if (!tracefs_reach(error))
		return NULL;
	put_string(out, "\x17\x08\x44tracing0.6", 1);
	put_u8(out, G_BYTE_ORDER == G_BIG_ENDIAN);
	put_u8(out, sizeof(long));
	put_u32(out, sysconf(_SC_PAGESIZE));
	put_string(out, "header_page", 1);
	put_file(out, "events/header_page", sizeof(uint64_t));
	put_string(out, "header_event", 1);
	put_file(out, "events/header_event", sizeof(uint64_t));
	if (!put_systems(out, tracepoints, error))
		return NULL;
	put_u32(out, 0); /* kallsyms, which the recording has in other ways */
	put_file(out, "printk_formats", sizeof(uint32_t));
	put_u64(out, 0); /* saved_cmdlines, which names processes that were not recorded */
	return g_byte_array_free_to_bytes(g_steal_pointer(&out));
}
