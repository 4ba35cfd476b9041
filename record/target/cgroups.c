#include "record/target/cgroups.h"

#include "common/machine/container.h"

#include <dirent.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>

#define SHORTEST_ID_PREFIX 4

char *cgroups_mount_point(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *found = NULL;

	if (!mounts)
		return NULL;
	for (const struct mntent *mount; (mount = getmntent(mounts));) {
		bool has_controller = g_str_equal(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event");

		if (has_controller || (!found && g_str_equal(mount->mnt_type, "cgroup2"))) {
			g_free(found);
			found = g_strdup(mount->mnt_dir);
		}
		if (has_controller)
			break;
	}
	endmntent(mounts);
	return found;
}

GPtrArray *cgroups_list(const char *mount_point)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(paths, g_strdup("/"));
	for (size_t i = 0; i < paths->len; i++) {
		const char *parent = paths->pdata[i];
		g_autofree char *mounted = g_build_filename(mount_point, parent, NULL);
		DIR *folder = opendir(mounted);

		if (!folder)
			continue;
		for (const struct dirent *entry; (entry = readdir(folder));)
			if (entry->d_type == DT_DIR && !g_str_equal(entry->d_name, ".") &&
			    !g_str_equal(entry->d_name, ".."))
				g_ptr_array_add(paths, g_build_filename(parent, entry->d_name, NULL));
		closedir(folder);
	}
	return paths;
}

static bool is_container(const char *path, const char *id_prefix)
{
	const char *name = strrchr(path, '/') + 1;
	const char *id = container_id_in(name);

	/* Podman and CRI-O put the same id on the cgroup of the container's monitor. */
	return id && g_str_has_prefix(id, id_prefix) && !strstr(name, "conmon");
}

static char *find_container(const char *mount_point, const char *id_prefix, GError **error)
{
	g_autoptr(GPtrArray) paths = cgroups_list(mount_point);
	const char *found = NULL;

	for (size_t i = 0; strlen(id_prefix) >= SHORTEST_ID_PREFIX && i < paths->len; i++) {
		const char *path = paths->pdata[i];

		if (!is_container(path, id_prefix) || (found && g_str_has_prefix(path, found)))
			continue;
		if (found) {
			fail(error, "'%s' starts the ids of several containers, in '%s' and '%s'", id_prefix, found,
			     path);
			return NULL;
		}
		found = path;
	}
	if (!found) {
		fail(error, "'%s' is neither a cgroup under '%s' nor the id of a container", id_prefix, mount_point);
		return NULL;
	}
	return g_build_filename(mount_point, found, NULL);
}

static char *find_folder(const char *mount_point, const char *name, GError **error)
{
	g_autofree char *path =
		g_str_has_prefix(name, mount_point) ? g_strdup(name) : g_build_filename(mount_point, name, NULL);
	/* Kubernetes shows an id as containerd://ID. */
	const char *scheme_end = strstr(name, "://");

	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return g_steal_pointer(&path);
	return find_container(mount_point, scheme_end ? scheme_end + strlen("://") : name, error);
}

int cgroups_open(const char *name, GError **error)
{
	g_autofree char *mount_point = cgroups_mount_point();

	if (!mount_point) {
		fail(error, "cannot find the cgroup '%s': no cgroup file system is mounted", name);
		return -1;
	}

	g_autofree char *path = find_folder(mount_point, name, error);
	int fd = path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

	if (path && fd < 0)
		fail_errno(error, "cannot open the cgroup '%s'", path);
	return fd;
}
