/* The variables that the source can name at a site. */
#pragma once

#include "record/probe/sites.h"

enum variable_reach {
	REACH_PARAMETERS,
	REACH_LOCALS, /* with the parameters */
	REACH_GLOBALS /* with both */
};

/**
 * Their entries (Dwarf_Die), each name once: parameters first, and an inner variable in place of the one that it
 * hides. Those that were optimized out are among them. The site must have a scope.
 */
GArray *site_variables(struct site *site, enum variable_reach reach);
