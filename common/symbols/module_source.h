/*
 * Names in kernel modules: from the .ko file with the recorded build id; else from kallsyms, if that is known to
 * describe this very module; else, for a recording without build ids, from a .ko file of the same name.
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
