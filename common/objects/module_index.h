/* The .ko files under a folder, by module name. Each folder is walked once. Safe to use from several threads. */
#pragma once

#include <glib.h>

struct module_index;

struct module_index *module_index_create(void);
void module_index_destroy(struct module_index *index);

/** The paths (char *) of files for the module @name, which may be in brackets, or NULL. The index keeps them. */
const GPtrArray *module_index_find(struct module_index *index, const char *folder, const char *name);
