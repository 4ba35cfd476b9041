/* A profile with its names, shared by count so that slow work may outlast its turn on the screen. */
#pragma once

#include "report/model/labels.h"

struct snapshot {
	struct profile *profile;
	struct labels *labels;
};

/** Takes @profile, which must not change again, and names it. */
struct snapshot *snapshot_create(struct profile *profile);
struct snapshot *snapshot_share(struct snapshot *snapshot);
/** Gives up one share. */
void snapshot_destroy(struct snapshot *snapshot);
DEFINE_OWNED(snapshot)
