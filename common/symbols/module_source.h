/*
 * Names in kernel modules: from the running kernel, if it has this very build loaded; from the .ko file with the
 * recorded build id; from a kallsyms with the module at the recorded address; or else, for a recording without build
 * ids, from a .ko file of the same name. Inline frames and lines come from the file alone.
 */
#pragma once

#include "common/symbols/source.h"

/** What the sections and the loads of one module share. Safe to use from several threads. */
struct module_files;

struct module_files *module_files_create(void);
/** After the sources. */
void module_files_destroy(struct module_files *files);

/** For an OBJECT_MODULE. Never NULL. Make it while the module is loaded, if it came during the recording. */
struct symbol_source *module_source_create(const struct source_context *context, const struct object *object);
