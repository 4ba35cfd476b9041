/* The cgroup hierarchy that perf events follow: that of the perf_event controller, or else the unified one. */
#pragma once

#include "format/error.h"

/** Where it is mounted, or NULL. */
char *cgroups_mount_point(void);

/** The path of every cgroup below @mount_point, parents first, from "/". */
GPtrArray *cgroups_list(const char *mount_point);

/** A descriptor for the cgroup at the path @name, or else for that of the container whose id starts with @name. */
int cgroups_open(const char *name, GError **error);
