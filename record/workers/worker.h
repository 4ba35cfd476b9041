/*
 * A process that touches mapped files on rec's behalf, and can be killed. The files are anyone's: a truncated one
 * raises SIGBUS, a malformed one may crash its parser, and a stalled mount blocks for ever.
 */
#pragma once

#include "common/objects/object.h"
#include "record/workers/channel.h"
#include "record/workers/hold.h"

#define WORKER_NAME "rec-worker"
#define WORKER_SOCKET_FD 3

/** For one thread at a time. */
struct worker {
	pid_t pid;
	int socket;
	struct credentials credentials;
	int64_t spoke_us, ran_us; /* when it last got or sent a message, and when it was last seen to run */
	struct timespec cpu_time;
	struct id_map offered; /* by object id */
	uint64_t knows_since;  /* for its owner: when the last module that it can name was loaded */
};

/** With NULL for @credentials it keeps rec's own. NULL if no process can be started. */
struct worker *worker_create(const struct credentials *credentials);
/** Kills it. One that a file system keeps from dying is left behind. */
void worker_destroy(struct worker *worker);
DEFINE_OWNED(worker)

/**
 * Whether it has a reply within a moment. If not, *@lost tells whether to give up: it has not run for some seconds,
 * as on a stalled mount, or it has been busy for longer than @limit_us since its last request or reply.
 */
bool worker_has_reply(struct worker *worker, int64_t limit_us, bool *lost);
bool worker_receive(struct worker *worker, struct message *reply);

bool worker_send(struct worker *worker, enum message_kind kind, const void *body, size_t size);

/** Introduce @object, unless the worker knows it. Later messages refer to it by id. A file or a JIT needs a @hold. */
bool worker_offer(struct worker *worker, const struct object *object, const struct hold *hold);

/** Objects are introduced anew, since their ids have changed. It keeps what it has read of them. */
void worker_forget_ids(struct worker *worker);

/** Have it drop all objects, and so their files and its memory of them. */
bool worker_forget(struct worker *worker);

/** The worker's side of MESSAGE_OFFER: the object, its ancestors first. Returns NULL for a damaged message. */
const struct object *offer_read(struct cursor *offer, struct object_table *objects);
