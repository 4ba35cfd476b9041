/*
 * The code that probes go into: a program or library, the kernel, or a module.
 *
 * Its symbols and its DWARF agree on addresses. They are the file's, or the running kernel's where only kallsyms is
 * at hand.
 */
#pragma once

#include "common/objects/debug_info.h"
#include "common/objects/module_image.h"
#include "common/symbols/kernel_symbols.h"
#include "format/error.h"

enum image_kind {
	IMAGE_KERNEL,
	IMAGE_MODULE,
	IMAGE_PROGRAM
};

struct image_opts {
	const char *program; /* a path, or a command's name */
	const char *module;  /* a path or a name */
	const char *vmlinux;
	struct finder_opts finder;
};

struct probe_image {
	enum image_kind kind;
	char *name;			     /* a program's real path, a module's name, or "the kernel" */
	const struct binary *binary, *debug; /* either may be NULL */
	const struct symbol_table *symbols;
	uint16_t machine;
	bool is_64_bit;
	bool is_running; /* the running kernel has this very build of the kernel or module */

	/* The rest is private. */
	struct object_table *objects;
	const struct object *object;
	struct finder *finder;
	struct symbol_table *file_symbols;
	struct kallsyms *kallsyms;
	struct module_image *module;
	bool dwarf_opened;
	struct debug_info *info, *shared_info;
	Dwarf *dwarf;
	Elf *elf;
	Dwarf_CFI *eh_frame;
};

/** With neither a program nor a module, it is the kernel. */
struct probe_image *probe_image_create(const struct image_opts *opts, GError **error);
void probe_image_destroy(struct probe_image *image);
DEFINE_OWNED(probe_image)

/** Opened on first use. NULL if there is none. */
Dwarf *probe_image_dwarf(struct probe_image *image);

/** Fail with what the user can do to get DWARF, which @need (such as "a line") calls for. */
bool probe_image_lacks_dwarf(const struct probe_image *image, const char *need, GError **error);

/** The running kernel's list, read on first use. Its tables are empty if it is hidden. */
const struct kallsyms *probe_image_kallsyms(struct probe_image *image);

/** The unwind rules at @address, from either table, or NULL. Free them. */
Dwarf_Frame *probe_image_frame(struct probe_image *image, uint64_t address);

/** The section that holds @address, or NULL if none does or there is no file. */
const struct section *probe_image_section(const struct probe_image *image, uint64_t address);

/** The function that holds @address, or NULL. */
const struct symbol *probe_image_function(const struct probe_image *image, uint64_t address);

bool probe_image_is_function(const struct probe_image *image, const struct symbol *symbol);
