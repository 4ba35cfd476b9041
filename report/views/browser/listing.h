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

/** Browse the function of @label, which must be a real one, until the user leaves it. */
void listings_browse(struct listings *listings, struct screen *screen, struct snapshot *snapshot, uint32_t event,
		     label_id label);
