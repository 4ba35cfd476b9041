/* The instructions that source lines begin with: one for each copy of a line's first statement. */
#pragma once

#include "record/probe/sites.h"

/** Add the sites of the lines @first to @last, counted from the function's own, of the copy that @entry enters. */
void line_sites_add_in_function(GArray *sites, struct probe_image *image, struct site *entry, unsigned first,
				unsigned last);

/** Add those of the lines @first to @last of every source file whose path ends with @file. */
void line_sites_add_in_file(GArray *sites, struct probe_image *image, const char *file, unsigned first, unsigned last);

/** The lines of the source file of a site that was found by line. @path gets where it was read. Free both. */
char **site_read_source(const struct site *site, const struct site_opts *opts, char **path, GError **error);

/** Where @function has set up its frame and stored its parameters; 0 if the line table does not tell. */
uint64_t prologue_end(Dwarf_Die *function);
