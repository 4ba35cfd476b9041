/* From a request to the lines that define its probes. Nothing is added here. */
#pragma once

#include "record/probe/registry.h"
#include "record/probe/sites.h"

#define PROBE_LIMIT 128

struct definition_opts {
	struct image_opts image;
	struct site_opts sites;
	const char *group;   /* for every event, in place of the usual one; or NULL */
	unsigned max_probes; /* for one request */
	bool force;	     /* number an event whose name is taken */
	bool offline;	     /* they will not be added, so the running kernel need not match */
};

/** Keeps the image between requests. */
struct definer;

/** @opts must outlive it. @existing has the probes (struct definition) whose names are taken, or is NULL. */
struct definer *definer_create(const struct definition_opts *opts, const GArray *existing);
void definer_destroy(struct definer *definer);
DEFINE_OWNED(definer)

/** Append the probes of @request to @definitions. Says which arguments some of them have to do without. */
bool definer_define(struct definer *definer, const char *request, GArray *definitions, GError **error);
