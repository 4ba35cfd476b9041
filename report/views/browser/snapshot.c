#include "report/views/browser/snapshot.h"

struct snapshot *snapshot_create(struct profile *profile)
{
	struct snapshot *snapshot = g_atomic_rc_box_new(struct snapshot);

	*snapshot = (struct snapshot){ profile, labels_create(profile) };
	return snapshot;
}

struct snapshot *snapshot_share(struct snapshot *snapshot)
{
	return g_atomic_rc_box_acquire(snapshot);
}

static void snapshot_clear(void *pointer)
{
	struct snapshot *snapshot = pointer;

	labels_destroy(snapshot->labels);
	profile_destroy(snapshot->profile);
}

void snapshot_destroy(struct snapshot *snapshot)
{
	if (snapshot)
		g_atomic_rc_box_release_full(snapshot, snapshot_clear);
}
