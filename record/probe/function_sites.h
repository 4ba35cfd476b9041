/* The entries of functions, by name. */
#pragma once

#include "record/probe/name_pattern.h"
#include "record/probe/sites.h"

/** Add the entry of each copy, inlined or not, that the DWARF has of the matching functions. @file may be NULL. */
void function_sites_add_from_dwarf(GArray *sites, struct probe_image *image, const struct name_pattern *pattern,
				   const char *file);

/** Add the matching symbols that @sites does not have yet. */
void function_sites_add_from_symbols(GArray *sites, const struct probe_image *image,
				     const struct name_pattern *pattern);
