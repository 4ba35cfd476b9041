/* From the place that the user named to the instructions that it stands for. */
#pragma once

#include "record/probe/image.h"
#include "record/probe/spec.h"

struct site {
	uint64_t address;
	const struct symbol *symbol; /* the function that holds it; NULL for a marker in a stripped file */
	char *name;		     /* of the function, as in the source, or of the marker */
	bool inlined;

	/* From DWARF, where it was consulted; `addr` is NULL otherwise. */
	Dwarf_Die function; /* the one with a frame */
	Dwarf_Die scope;    /* that, or the inlined copy whose variables are meant */
	uint32_t view;	    /* the moment at that address; see location_list.h */
	const char *file;   /* for a site that was found by line */
	unsigned line;
	bool is_heading; /* the line is that of the function's name or opening brace */

	/* For an SDT marker. */
	const char *provider, *operands;
	uint64_t semaphore; /* 0 for none */
};

struct site_opts {
	bool no_inlines;
	const char *source_folder; /* where the sources are now, or NULL */
};

/** An empty list of struct site, which owns their names. */
GArray *sites_create(void);

/** By rising address, and never empty: NULL with an error instead. */
GArray *sites_find(struct probe_image *image, const struct probe_spec *spec, const struct site_opts *opts,
		   GError **error);

/** Look up `function` and `scope`, unless that was done. False if the DWARF does not cover the site. */
bool site_find_scope(struct site *site, struct probe_image *image);

/** "function+12", for messages. Free it. */
char *site_describe(const struct site *site);

static inline struct site *site_at(const GArray *sites, size_t index)
{
	return &g_array_index(sites, struct site, index);
}
