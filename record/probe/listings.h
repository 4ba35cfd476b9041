/* What rec probe prints, in perf's layout. */
#pragma once

#include "record/probe/registry.h"
#include "record/probe/sites.h"

#include <stdio.h>

/** --funcs */
void print_functions(const struct probe_image *image, const char *filter, bool demangled);

/** --line */
bool print_lines(struct probe_image *image, const char *request, const struct site_opts *opts, GError **error);

/** --vars */
bool print_variables(struct probe_image *image, const char *request, const struct site_opts *opts, bool with_globals,
		     const char *filter, GError **error);

/** One line for each. The functions of probes that were read from the kernel are looked up in their programs. */
void print_probes(FILE *out, GArray *definitions, const struct finder_opts *finder);
