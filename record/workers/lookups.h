/* rec's side of the opener: requests that are under way, each with a deadline. For use under the owner's one lock. */
#pragma once

#include "record/workers/opener.h"

/** Counted with g_rc_box_acquire(), under the lock. */
struct lookup {
	struct open_request request;
	char *path;
	int64_t deadline_us;
	bool pending;
	struct build_id build_id; /* what was found, if anything */
	uint64_t content_hash;
};

void lookup_release(void *lookup);

/** Called with the lock held, on a thread of its own. Takes @hold. */
typedef void lookup_handler(void *context, const struct lookup *lookup, struct hold *hold);

struct lookups;

struct lookups *lookups_create(GMutex *lock, lookup_handler *found, void *context);
/** The one call to make without the lock. */
void lookups_destroy(struct lookups *lookups);

/** Fills in the serial. The caller releases the result. */
struct lookup *lookups_start(struct lookups *lookups, const struct open_request *request, const char *path);

/** Until @lookup is answered or past its deadline. The lock is let go meanwhile. */
void lookups_await(struct lookups *lookups, struct lookup *lookup);

/** Give up on what is overdue, and forget the roots that nothing is held in. */
void lookups_tidy(struct lookups *lookups);
