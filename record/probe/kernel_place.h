/*
 * Naming an address to the kernel. A symbol and an offset hold wherever the section was loaded, but the kernel needs
 * a symbol whose name is unique.
 */
#pragma once

#include "record/probe/image.h"

/**
 * "[MODULE:]SYMBOL+OFFSET" for code: by its own @symbol, else by a unique one further up in the same section, else by
 * its address in the running kernel. Free it.
 */
char *kernel_place_of_code(struct probe_image *image, const struct symbol *symbol, uint64_t address, GError **error);

/** The same for a variable, without a module's name. NULL if there is no way. */
char *kernel_place_of_data(struct probe_image *image, uint64_t address);
