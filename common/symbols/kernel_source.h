/*
 * Names in the kernel itself: from kallsyms, with inline frames and lines from vmlinux; or from vmlinux alone.
 * The two are matched symbol by symbol, since a kernel may have shuffled its functions at boot.
 */
#pragma once

#include "common/symbols/source.h"

/** For an OBJECT_KERNEL. Never NULL. */
struct symbol_source *kernel_source_create(const struct source_context *context, const struct object *object);

/** The vmlinux that has the code at the run-time @address, and its @vaddr there. NULL if either is unknown. */
const struct binary *kernel_source_locate(struct symbol_source *source, uint64_t address, uint64_t *vaddr);
