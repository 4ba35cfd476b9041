/* Which samples a view is about. */
#pragma once

#include "common/machine/machine.h"
#include "report/model/inputs.h"
#include "report/model/locations.h"

enum verdict {
	VERDICT_SHOWN,
	VERDICT_HIDDEN, /* by who or what it is: it still counts in the total, as in perf */
	VERDICT_OUTSIDE /* by when or on which CPU it was taken: as if it had not been recorded */
};

struct filter;

bool filter_is_asked(const struct filter_opts *opts);

/** For the recording at @index. Sets *@filter to NULL if there is nothing to filter by. */
bool filter_open(struct inputs *inputs, size_t index, const struct locations *locations, struct filter **filter,
		 GError **error);
void filter_destroy(struct filter *filter);
DEFINE_OWNED(filter)

enum verdict filter_judge(struct filter *filter, const struct sample *sample, const struct thread *thread,
			  location_id ip);
