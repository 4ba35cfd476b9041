/* The browser's view of one function's source and instructions. */
#pragma once

#include "report/views/annotate/annotation.h"
#include "report/views/browser/pane.h"
#include "report/views/browser/snapshot.h"

/** Listings that the user has left before they were ready, since reading debug information cannot be interrupted. */
struct listings;

/** @opts must outlive it. */
struct listings *listings_create(const struct annotation_opts *opts);
/** Waits for them. */
void listings_destroy(struct listings *listings);
DEFINE_OWNED(listings)

bool listings_are_busy(struct listings *listings);

/** Browse @function until the user leaves it. If it cannot be annotated, the user is told why, unless @error is. */
bool listings_browse(struct listings *listings, struct screen *screen, struct snapshot *snapshot,
		     struct sampled_function function, GError **error);
