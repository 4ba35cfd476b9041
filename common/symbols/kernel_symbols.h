/* kallsyms: the text, and the choice among --kallsyms, the running kernel's and saved copies. */
#pragma once

#include "common/objects/finder.h"
#include "common/symbols/symbol_table.h"
#include "format/header.h"

#define LIVE_KALLSYMS "/proc/kallsyms"

struct kallsyms {
	struct symbol_table *kernel; /* finished; empty if the addresses are hidden */
	GHashTable *modules;	     /* name, without brackets -> finished struct symbol_table */
};

/** Tolerates CRLF, blank lines, upper-case hex and 0x. Lines that make no sense are skipped. */
struct kallsyms *kallsyms_parse(GBytes *text);
/** The same from a file, which may be a pipe. NULL, with errno, if it cannot be read. */
struct kallsyms *kallsyms_read(const char *path);
void kallsyms_destroy(struct kallsyms *kallsyms);
DEFINE_OWNED(kallsyms)

/** Whether @list, which may be NULL, has the kernel's reference symbol at the recorded address. */
bool kallsyms_is_of_boot(const struct kallsyms *list, const struct object *kernel);

/** Loads each list once, for the kernel and all its modules. Safe to use from several threads. */
struct kernel_symbols;

/** @kallsyms_path is the user's choice, or NULL. */
struct kernel_symbols *kernel_symbols_create(struct finder *finder, const char *kallsyms_path);
void kernel_symbols_destroy(struct kernel_symbols *symbols);

/** Learn which kernel a recording's modules ran in, and the list that simpleperf may have put there. Call it before
 * they are asked about. */
void kernel_symbols_add_recording(struct kernel_symbols *symbols, const struct header *header);

/**
 * The list for a kernel or module object, or NULL if there is none for its build. It has the addresses of the boot
 * that it was taken from, which may not be the recorded one.
 */
const struct kallsyms *kernel_symbols_for(struct kernel_symbols *symbols, const struct object *object);
