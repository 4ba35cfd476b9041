/* A kernel module as it lies in memory, and how to ask the running kernel for that. */
#pragma once

#include "format/build_id.h"
#include "format/scope.h"

struct module_section {
	const char *name;
	uint64_t start, size;
};

struct loaded_module {
	char *name;
	uint64_t base; /* where its lasting code starts */
	struct build_id build_id;
	GArray *sections; /* struct module_section; the executable ones, by rising address */
	GStringChunk *section_names;
};

struct loaded_module *loaded_module_create(const char *name, uint64_t base);
void loaded_module_destroy(struct loaded_module *module);
DEFINE_OWNED(loaded_module)

/** Copies the name. */
void loaded_module_add_section(struct loaded_module *module, struct module_section section);

static inline struct module_section *loaded_module_section_at(const struct loaded_module *module, size_t index)
{
	return &g_array_index(module->sections, struct module_section, index);
}

/** NULL if there is none. */
const struct module_section *loaded_module_section(const struct loaded_module *module, const char *name);

/** Whether the kernel frees this section once the module has started. */
bool module_section_is_init(const char *name);

/** The kernel's name for a module, from "[name]" or the path of its file. */
char *module_name_of(const char *path);

/** A line of /proc/modules. */
struct module_listing {
	char name[64];
	uint64_t base; /* 0 if it is hidden from us */
	uint64_t size; /* of code and data together */
	bool starting;
};

/** The running kernel's modules (struct module_listing), or NULL if it cannot have any. */
GArray *module_listings_read(void);

/** Of size 0 if no module of that name is loaded. */
struct build_id build_id_of_loaded_module(const char *name);

/** Of any section, code or not. 0 if it is not loaded or is hidden from us. */
uint64_t loaded_section_address(const char *module, const char *section);

/**
 * Read a module's build id and sections. Only root may see the sections. The kernel does not tell their sizes, so each
 * extends to whatever comes next in this module or in @listings. Init sections are included, though they may be gone.
 */
struct loaded_module *loaded_module_read(const struct module_listing *listing, const GArray *listings);

/** The same, by name. NULL if it is not loaded. */
struct loaded_module *loaded_module_find(const char *name);
