#include "record/workers/lookups.h"

#include "record/workers/worker.h"

#include <sys/socket.h>

#define LOOKUP_TIMEOUT_US (2 * G_USEC_PER_SEC)
/* So few fit the socket's buffer, so that whoever drains the rings never waits to send one. */
#define UNDER_WAY_MAX 32
/* Each lookup that stalls costs the opener a thread. It is replaced before they run out. */
#define STALLS_PER_OPENER (OPENER_MAX_THREADS - UNDER_WAY_MAX)
/* An opener that keeps crashing is not started more often than this. */
#define RESTART_INTERVAL_US (G_USEC_PER_SEC / 10)

struct lookups {
	GMutex *lock;
	GCond changed;
	lookup_handler *found;
	void *context;
	GThread *thread;
	bool stopping;

	struct worker *opener; /* NULL while it is being replaced */
	uint64_t serials;
	GHashTable *pending; /* serial -> struct lookup */
	GHashTable *overdue; /* likewise: given up on, though a late hold is still of use */
	GQueue unsent;	     /* struct lookup */
	size_t under_way;    /* sent to this opener and not answered */
	GHashTable *stalled; /* the paths of those, which are not tried meanwhile */
	GHashTable *roots;   /* mount and inode -> struct foreign_root */
};

static void lookup_clear(void *lookup)
{
	g_free(((struct lookup *)lookup)->path);
}

void lookup_release(void *lookup)
{
	if (lookup)
		g_rc_box_release_full(lookup, lookup_clear);
}

static void settle(struct lookups *lookups, struct lookup *lookup)
{
	lookup->pending = false;
	g_cond_broadcast(&lookups->changed);
	g_hash_table_remove(lookups->pending, &lookup->request.serial);
}

/* The thread that reads replies sees the end of the channel, and starts another. */
static void abandon_opener(struct lookups *lookups)
{
	if (lookups->opener)
		shutdown(lookups->opener->socket, SHUT_RDWR);
}

static void send_unsent(struct lookups *lookups)
{
	while (lookups->opener && lookups->unsent.length && lookups->under_way < UNDER_WAY_MAX) {
		struct lookup *lookup = g_queue_pop_head(&lookups->unsent);
		g_autoptr(GString) body = g_string_new_len((const char *)&lookup->request, sizeof(lookup->request));

		g_string_append(body, lookup->path);
		lookups->under_way++;
		lookup->deadline_us = g_get_monotonic_time() + LOOKUP_TIMEOUT_US;
		if (!channel_send(lookups->opener->socket, MESSAGE_OPEN, body->str, body->len + 1, NULL, 0))
			abandon_opener(lookups);
		lookup_release(lookup);
	}
}

static struct foreign_root *share_root(struct lookups *lookups, const struct open_reply *reply, int *fds)
{
	g_autofree char *key = g_strdup_printf("%" G_GINT64_MODIFIER "x %" G_GINT64_MODIFIER "x", reply->root_mount,
					       reply->root_inode);
	struct foreign_root *root = g_hash_table_lookup(lookups->roots, key);

	if (!root) {
		root = g_atomic_rc_box_new(struct foreign_root);
		*root = (struct foreign_root){ g_steal_fd(&fds[OPEN_ROOT]), g_steal_fd(&fds[OPEN_NAMESPACE]) };
		g_hash_table_insert(lookups->roots, g_steal_pointer(&key), root);
	}
	return g_atomic_rc_box_acquire(root);
}

static void take_reply(struct lookups *lookups, struct message *message)
{
	struct cursor body = message_cursor(message);
	struct open_reply reply;

	cursor_copy(&body, &reply, sizeof(reply));

	struct lookup *lookup = g_hash_table_lookup(lookups->pending, &reply.serial)
					?: g_hash_table_lookup(lookups->overdue, &reply.serial);

	if (!lookup)
		return;
	lookup->build_id = reply.build_id;
	lookup->content_hash = reply.content_hash;
	/* At our limit of descriptors, the root does not arrive. */
	if ((!*lookup->path || reply.build_id.size || reply.content_hash) &&
	    (!reply.has_root || message->fds[OPEN_ROOT] >= 0)) {
		struct hold *hold = g_atomic_rc_box_new(struct hold);

		*hold = (struct hold){ g_steal_fd(&message->fds[OPEN_FILE]),
				       reply.has_root ? share_root(lookups, &reply, message->fds) : NULL, reply.file };
		lookups->found(lookups->context, lookup, hold);
	}
	if (lookup->pending) {
		lookups->under_way--;
		settle(lookups, lookup);
		send_unsent(lookups);
	} else {
		g_hash_table_remove(lookups->stalled, lookup->path);
		g_hash_table_remove(lookups->overdue, &reply.serial);
	}
}

/* On those that were sent, and are past @time_us. */
static void give_up(struct lookups *lookups, int64_t time_us)
{
	g_autoptr(GList) all = g_hash_table_get_values(lookups->pending);

	for (GList *link = all; link; link = link->next) {
		struct lookup *lookup = link->data;

		if (!lookup->deadline_us || lookup->deadline_us > time_us)
			continue;
		if (*lookup->path)
			g_hash_table_add(lookups->stalled, g_strdup(lookup->path));
		g_hash_table_insert(lookups->overdue, &lookup->request.serial, g_rc_box_acquire(lookup));
		lookups->under_way--;
		settle(lookups, lookup);
	}
}

static void give_up_overdue(struct lookups *lookups)
{
	give_up(lookups, g_get_monotonic_time());
	if (g_hash_table_size(lookups->overdue) >= STALLS_PER_OPENER)
		abandon_opener(lookups);
	else
		send_unsent(lookups);
}

static void give_up_unsent(struct lookups *lookups)
{
	for (struct lookup *lookup; (lookup = g_queue_pop_head(&lookups->unsent)); lookup_release(lookup))
		settle(lookups, lookup);
}

static void read_replies(struct lookups *lookups, struct worker *opener)
{
	AUTO_MESSAGE message = MESSAGE_INIT;

	g_mutex_unlock(lookups->lock);
	while (channel_receive(opener->socket, &message, NO_DEADLINE)) {
		g_mutex_lock(lookups->lock);
		take_reply(lookups, &message);
		g_mutex_unlock(lookups->lock);
		message_clear(&message);
	}
	g_mutex_lock(lookups->lock);
}

static void *keep_opener(void *context)
{
	struct lookups *lookups = context;

	g_mutex_lock(lookups->lock);
	for (;;) {
		int64_t restart_us = g_get_monotonic_time() + RESTART_INTERVAL_US;

		g_hash_table_remove_all(lookups->overdue);
		g_hash_table_remove_all(lookups->stalled);
		send_unsent(lookups);
		if (lookups->opener)
			read_replies(lookups, lookups->opener);
		else
			give_up_unsent(lookups);
		give_up(lookups, NO_DEADLINE);

		struct worker *opener = g_steal_pointer(&lookups->opener);

		g_mutex_unlock(lookups->lock);
		worker_destroy(opener);
		g_mutex_lock(lookups->lock);
		while (!lookups->stopping && g_cond_wait_until(&lookups->changed, lookups->lock, restart_us))
			;
		if (lookups->stopping)
			break;
		lookups->opener = worker_create(NULL);
	}
	g_mutex_unlock(lookups->lock);
	return NULL;
}

struct lookups *lookups_create(GMutex *lock, lookup_handler *found, void *context)
{
	struct lookups *lookups = g_new(struct lookups, 1);

	*lookups = (struct lookups){
		.lock = lock,
		.found = found,
		.context = context,
		.opener = worker_create(NULL),
		.pending = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, lookup_release),
		.overdue = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, lookup_release),
		.stalled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.roots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)foreign_root_release),
	};
	g_cond_init(&lookups->changed);
	lookups->thread = g_thread_new("rec-hold", keep_opener, lookups);
	return lookups;
}

void lookups_destroy(struct lookups *lookups)
{
	g_mutex_lock(lookups->lock);
	lookups->stopping = true;
	give_up_unsent(lookups);
	abandon_opener(lookups);
	g_cond_broadcast(&lookups->changed);
	g_mutex_unlock(lookups->lock);
	g_thread_join(lookups->thread);

	g_hash_table_unref(lookups->pending);
	g_hash_table_unref(lookups->overdue);
	g_hash_table_unref(lookups->stalled);
	g_hash_table_unref(lookups->roots);
	g_cond_clear(&lookups->changed);
	g_free(lookups);
}

struct lookup *lookups_start(struct lookups *lookups, const struct open_request *request, const char *path)
{
	struct lookup *lookup = g_rc_box_new(struct lookup);

	*lookup =
		(struct lookup){ *request, g_strdup(path), .pending = !g_hash_table_contains(lookups->stalled, path) };
	if (!lookup->pending)
		return lookup;
	lookup->request.serial = ++lookups->serials;
	g_hash_table_insert(lookups->pending, &lookup->request.serial, g_rc_box_acquire(lookup));
	/* What ran before the recording is likely to last; a process that has just started may not. */
	(request->time ? g_queue_push_head : g_queue_push_tail)(&lookups->unsent, g_rc_box_acquire(lookup));
	send_unsent(lookups);
	return lookup;
}

void lookups_await(struct lookups *lookups, struct lookup *lookup)
{
	g_rc_box_acquire(lookup);
	while (lookup->pending)
		if (!g_cond_wait_until(&lookups->changed, lookups->lock,
				       lookup->deadline_us ?: g_get_monotonic_time() + RESTART_INTERVAL_US))
			give_up_overdue(lookups);
	lookup_release(lookup);
}

void lookups_tidy(struct lookups *lookups)
{
	give_up_overdue(lookups);
	/* The holds keep theirs. A root that is still in use merely gets a second pair of descriptors. */
	g_hash_table_remove_all(lookups->roots);
}
