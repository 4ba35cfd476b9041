/* The arguments of one probe at one site, in the kernel's syntax. */
#pragma once

#include "record/probe/location.h"

/** An argument that a site has to do without. */
struct omission {
	char *expression;
	char *reason;	/* "is optimized out" */
	bool was_named; /* rather than one of $params or $vars */
};

struct site_arguments {
	GString *text;	    /* " length=+8(%di):s32 ..." */
	GString *signature; /* the names and types alone: sites with the same can share an event */
	GArray *omissions;  /* struct omission */
};

/** Moves a site at a function's entry behind the prologue, if an argument needs that. NULL for a wrong argument. */
struct site_arguments *site_arguments_create(struct probe_image *image, struct site *site,
					     const struct probe_spec *spec, GError **error);
void site_arguments_destroy(struct site_arguments *arguments);
DEFINE_OWNED(site_arguments)
