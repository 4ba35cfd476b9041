/* SDT markers: the places that <sys/sdt.h> leaves in a program's notes. */
#pragma once

#include "record/probe/sites.h"

/** Add a site for every marker of a program. */
void marker_sites_add(GArray *sites, const struct probe_image *image);
