#include "report/model/locations.h"

struct locations *locations_create(void)
{
	struct locations *locations = g_new0(struct locations, 1);

	locations->list = growing_array_new(sizeof(struct located));
	return locations;
}

void locations_destroy(struct locations *locations)
{
	if (!locations)
		return;
	pair_table_deinit(&locations->table);
	g_array_unref(locations->list);
	g_free(locations);
}

location_id locations_add(struct locations *locations, const struct located *located)
{
	g_array_append_vals(locations->list, located, 1);
	return pair_table_add(&locations->table, located->offset, located_owner(located));
}
