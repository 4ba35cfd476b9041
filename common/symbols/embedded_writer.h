/* Makes FEATURE_NAMES: units, each with the names of some places in one object. */
#pragma once

#include "common/symbols/symbolizer.h"

/** A place that was sampled. The times matter only for JIT code, whose addresses are reused. */
struct hit {
	uint64_t offset;
	uint64_t first_time, last_time;
};

/** Look up @hits, which are distinct, and pack the results. NULL if nothing names the object. */
GBytes *embedded_unit_make(struct symbolizer *symbolizer, const struct object *object, const struct hit *hits,
			   size_t count, enum symbol_detail detail);

/** Append @unit to @section, which starts out empty. An object may have several units. */
void embedded_section_add(GByteArray *section, const struct object *object, GBytes *unit);
