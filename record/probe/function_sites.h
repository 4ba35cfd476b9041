/* The entries of functions, by name. */
#pragma once

#include "record/probe/name_pattern.h"
#include "record/probe/sites.h"

/**
 * Add the entry of each copy, inlined or not, that the DWARF has of the matching functions. @file may be NULL.
 * The pieces that gcc splits off hold some of a function's lines, but only some of its calls enter them.
 */
void function_sites_add_from_dwarf(GArray *sites, struct probe_image *image, const struct name_pattern *pattern,
				   const char *file, bool with_pieces);

/** Add the matching symbols that @sites does not have yet. */
void function_sites_add_from_symbols(GArray *sites, const struct probe_image *image,
				     const struct name_pattern *pattern);
