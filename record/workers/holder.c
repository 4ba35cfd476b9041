#include "record/workers/holder.h"

#include "common/machine/mapped.h"
#include "common/objects/identity.h"
#include "record/target/privilege.h"
#include "record/workers/lookups.h"

#include <inttypes.h>
#include <sys/mman.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#define HOLDS_MAX 4096
#define COPY_MAX_SIZE (32u << 20)
#define COPIES_MAX_SIZE (48u << 20)
/* Of this many of the latest processes, the parent is known. */
#define PARENTS_KEPT 4096
#define HOLES_KEPT 256
/* Letting go of a sampled file costs its naming and the workers' tables, and the system's programs soon run again. */
#define LASTING_IDLE_US (60 * (int64_t)G_USEC_PER_SEC)

/** A file of one identity at one path, or the JIT of one process. */
struct key {
	struct build_id build_id;
	uint64_t number; /* a file's content hash, or a JIT's pid */
	const char *path;
	size_t path_length;
};

struct entry {
	struct key key;	       /* owns its path */
	struct hold *hold;     /* or NULL */
	struct lookup *lookup; /* the latest */
	int64_t used_us;
	uint64_t mapped_time;
	bool wanted; /* by holder_get() */
	bool stale;  /* its process has called exec */
};

struct holder {
	GMutex lock;
	bool keeps;
	struct lookups *lookups;
	GHashTable *entries;	  /* struct key -> struct entry */
	GHashTable *unidentified; /* mapping_key() -> struct lookup */
	size_t fd_count, fd_limit;
	uint64_t copies_size;
	struct build_id our_vdso, other_vdso;
	struct {
		uint32_t pid, parent;
	} parents[PARENTS_KEPT];
	uint64_t filled[HOLES_KEPT]; /* hashes of a thread and a page, since the last release */
};

static guint key_hash(const void *pointer)
{
	const struct key *key = pointer;

	return XXH3_64bits_withSeed(key->path, key->path_length,
				    key->number + XXH3_64bits(&key->build_id, sizeof(key->build_id)));
}

static gboolean key_equal(const void *left, const void *right)
{
	const struct key *a = left, *b = right;

	return a->number == b->number && memcmp(&a->build_id, &b->build_id, sizeof(a->build_id)) == 0 &&
	       a->path_length == b->path_length && memcmp(a->path, b->path, a->path_length) == 0;
}

static struct key file_key(const struct build_id *id, uint64_t content_hash, const char *path)
{
	size_t suffix = g_str_has_suffix(path, DELETED_SUFFIX) ? strlen(DELETED_SUFFIX) : 0;

	return (struct key){ *id, content_hash, path, strlen(path) - suffix };
}

static struct key jit_key(uint32_t pid)
{
	return (struct key){ .number = pid, .path = "" };
}

/* An inode can be overwritten, so each new mapping of one is looked at afresh. */
static char *mapping_key(const struct mmap_record *mmap, uint64_t time)
{
	return g_strdup_printf("%" PRIx64 " %x %x %" PRIx64 " %s", time, mmap->inode.major, mmap->inode.minor,
			       mmap->inode.number, mmap->path);
}

static struct entry *entry_of(struct holder *holder, const struct object *object)
{
	struct key key = object->kind == OBJECT_JIT ? jit_key(object->pid)
						    : file_key(&object->build_id, object->content_hash, object->path);

	return g_hash_table_lookup(holder->entries, &key);
}

static struct entry *use_entry(struct holder *holder, struct key key, uint64_t time)
{
	struct entry *entry = g_hash_table_lookup(holder->entries, &key);

	if (!entry) {
		entry = g_new(struct entry, 1);
		*entry = (struct entry){ key };
		entry->key.path = g_strndup(key.path, key.path_length);
		g_hash_table_insert(holder->entries, &entry->key, entry);
	}
	entry->used_us = g_get_monotonic_time();
	entry->mapped_time = MAX(entry->mapped_time, time);
	return entry;
}

static void entry_free(void *pointer)
{
	struct entry *entry = pointer;

	hold_release(entry->hold);
	lookup_release(entry->lookup);
	g_free((char *)entry->key.path);
	g_free(entry);
}

/* Takes @hold, which may be NULL. */
static void set_hold(struct holder *holder, struct entry *entry, struct hold *hold)
{
	if (entry->hold) {
		holder->fd_count -= entry->hold->fd >= 0;
		holder->copies_size -= entry->hold->file.copy_size;
	}
	hold_release(entry->hold);
	entry->hold = hold;
	if (hold) {
		holder->fd_count += hold->fd >= 0;
		holder->copies_size += hold->file.copy_size;
	}
}

/* What has been sampled goes last, and otherwise the oldest first. */
static bool goes_before(const struct entry *a, const struct entry *b)
{
	return a->wanted != b->wanted ? b->wanted : a->used_us < b->used_us;
}

/* The file is then sought by its path, if it is needed after all. */
static void close_one(struct holder *holder)
{
	struct entry *first = NULL, *entry;
	GHashTableIter all;

	g_hash_table_iter_init(&all, holder->entries);
	while (g_hash_table_iter_next(&all, NULL, (void **)&entry))
		if (entry->hold && entry->hold->fd >= 0 && (!first || goes_before(entry, first)))
			first = entry;
	if (first)
		set_hold(holder, first, hold_without_file(first->hold));
}

/* Below 2, another process that maps the file is a chance to do better. */
static int quality(const struct hold *hold, bool needs_file)
{
	if (!hold)
		return -1;
	return needs_file && hold->fd < 0 ? 0 : hold->file.process_gone ? 1 : 2;
}

static void take_hold(void *context, const struct lookup *lookup, struct hold *hold)
{
	struct holder *holder = context;
	bool is_file = *lookup->path;
	struct entry *entry = use_entry(holder,
					is_file ? file_key(&lookup->build_id, lookup->content_hash, lookup->path)
						: jit_key(lookup->request.lineage[0]),
					lookup->request.time);

	/* A JIT's later hold is on the later program. */
	if (holder->keeps && quality(hold, is_file) + !is_file > quality(entry->hold, is_file))
		set_hold(holder, entry, hold);
	else
		hold_release(hold);
	if (holder->fd_count > holder->fd_limit)
		close_one(holder);
}

/* The first program may be gone within a millisecond, and a worker takes longer to start. */
static void await_opener(struct holder *holder)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&holder->lock);
	struct lookup *lookup = lookups_start(holder->lookups, &(struct open_request){ .lineage = { getpid() } }, "");

	lookups_await(holder->lookups, lookup);
	lookup_release(lookup);
}

struct holder *holder_create(bool keeps)
{
	struct holder *holder = g_new0(struct holder, 1);

	limit_raise(RLIMIT_NOFILE);
	g_mutex_init(&holder->lock);
	holder->keeps = keeps;
	holder->our_vdso = build_id_of_image(own_vdso_image());
	holder->fd_limit = MIN(limit_of(RLIMIT_NOFILE) / 4, HOLDS_MAX);
	holder->entries = g_hash_table_new_full(key_hash, key_equal, NULL, entry_free);
	holder->unidentified = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, lookup_release);
	holder->lookups = lookups_create(&holder->lock, take_hold, holder);
	await_opener(holder);
	return holder;
}

void holder_destroy(struct holder *holder)
{
	if (!holder)
		return;
	lookups_destroy(holder->lookups);
	g_hash_table_unref(holder->entries);
	g_hash_table_unref(holder->unidentified);
	g_mutex_clear(&holder->lock);
	g_free(holder);
}

static struct lookup *look_up(struct holder *holder, const struct mmap_record *mmap, uint64_t time)
{
	struct open_request request = {
		.tid = mmap->tid,
		.lineage = { mmap->pid },
		.start = mmap->start,
		.size = mmap->size,
		.build_id = mmap->build_id,
		.inode = mmap->inode,
		.time = time,
	};

	for (size_t i = 1; i < LINEAGE_MAX && request.lineage[i - 1]; i++)
		if (holder->parents[request.lineage[i - 1] % PARENTS_KEPT].pid == request.lineage[i - 1])
			request.lineage[i] = holder->parents[request.lineage[i - 1] % PARENTS_KEPT].parent;
	if (holder->keeps && time && holder->copies_size < COPIES_MAX_SIZE)
		request.copy_room = MIN(COPIES_MAX_SIZE - holder->copies_size, COPY_MAX_SIZE);
	return lookups_start(holder->lookups, &request, mmap->path);
}

static void want_hold(struct holder *holder, struct key key, const struct mmap_record *mmap, uint64_t time)
{
	struct entry *entry = use_entry(holder, key, time);
	bool held = quality(entry->hold, *mmap->path) == 2;

	if (!entry->stale && (held || (entry->lookup && entry->lookup->pending)))
		return;
	entry->stale = false;
	lookup_release(entry->lookup);
	entry->lookup = look_up(holder, mmap, time);
}

static void want_jit(struct holder *holder, uint32_t pid, uint32_t tid, uint64_t time)
{
	if (holder->keeps)
		want_hold(holder, jit_key(pid), &(struct mmap_record){ .pid = pid, .tid = tid, .path = "" }, time);
}

static bool is_code(const struct mmap_record *mmap)
{
	return mmap->mode == MODE_USER && mmap->prot & PROT_EXEC;
}

/* A process of another word size has another. */
static bool is_like_our_vdso(const struct mmap_record *mmap)
{
	return (mmap->start > UINT32_MAX) == (sizeof(void *) > sizeof(uint32_t));
}

static void notice_mapping(struct holder *holder, const struct mmap_record *mmap, uint64_t time)
{
	enum object_kind kind = mapping_kind(mmap);

	if (kind == OBJECT_JIT || (g_str_has_prefix(mmap->path, "/memfd:") && !mmap->build_id.size))
		want_jit(holder, mmap->pid, mmap->tid, time);
	if (kind != OBJECT_FILE && (kind != OBJECT_VDSO || is_like_our_vdso(mmap)))
		return;
	if (!mmap->build_id.size) {
		g_autofree char *key = mapping_key(mmap, time);

		if (!g_hash_table_contains(holder->unidentified, key))
			g_hash_table_insert(holder->unidentified, g_steal_pointer(&key), look_up(holder, mmap, time));
	} else if (holder->keeps) {
		want_hold(holder, file_key(&mmap->build_id, 0, mmap->path), mmap, time);
	}
}

/* Whatever was known of the JIT of @pid is now of another program. Returns whether there was one. */
static bool outdate_jit(struct holder *holder, uint32_t pid)
{
	struct entry *entry = entry_of(holder, &(struct object){ .kind = OBJECT_JIT, .pid = pid });

	if (entry)
		entry->stale = true;
	return entry != NULL;
}

static void notice_fork(struct holder *holder, const struct task_record *task, uint64_t time)
{
	const struct entry *inherited =
		entry_of(holder, &(struct object){ .kind = OBJECT_JIT, .pid = task->parent_pid });

	holder->parents[task->pid % PARENTS_KEPT].pid = task->pid;
	holder->parents[task->pid % PARENTS_KEPT].parent = task->parent_pid;
	outdate_jit(holder, task->pid);
	if (inherited && !inherited->stale && !task->synthesized)
		want_jit(holder, task->pid, task->tid, time);
}

void holder_notice(struct holder *holder, const struct record *record)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&holder->lock);
	struct mmap_record mmap;
	struct task_record task;
	struct comm_record comm;

	if (record->type == PERF_RECORD_MMAP2 && mmap_decode(record, &mmap) && is_code(&mmap))
		notice_mapping(holder, &mmap, record->time);
	else if (record->type == PERF_RECORD_FORK && task_decode(record, &task) && task.pid == task.tid)
		notice_fork(holder, &task, record->time);
	else if (record->type == PERF_RECORD_COMM && comm_decode(record, &comm) && comm.exec)
		outdate_jit(holder, comm.pid);
}

static void await_identity(struct holder *holder, struct mmap_record *mmap, uint64_t time)
{
	g_autofree char *key = mapping_key(mmap, time);
	struct lookup *lookup = g_hash_table_lookup(holder->unidentified, key);

	if (!lookup)
		return;
	lookups_await(holder->lookups, lookup);
	mmap->build_id = lookup->build_id;
	mmap->inode.generation = lookup->content_hash ?: mmap->inode.generation;
}

bool holder_identify(struct holder *holder, struct mmap_record *mmap, uint64_t time)
{
	if (!is_code(mmap) || mmap->build_id.size)
		return false;

	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&holder->lock);

	await_identity(holder, mmap, time);
	if (mapping_kind(mmap) == OBJECT_VDSO) {
		/* What one process showed also holds for the next, which may have gone too soon. */
		if (mmap->build_id.size)
			holder->other_vdso = mmap->build_id;
		mmap->build_id = is_like_our_vdso(mmap) ? holder->our_vdso : holder->other_vdso;
	}
	return mmap->build_id.size || mmap->inode.generation > UINT32_MAX;
}

struct hold *holder_get(struct holder *holder, const struct object *object)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&holder->lock);
	struct entry *entry = entry_of(holder, object);

	if (!entry)
		return NULL;
	entry->wanted = true;
	/* Only the thread that calls this removes entries, so @entry outlasts the wait. */
	if (entry->lookup && (!entry->hold || !*entry->lookup->path))
		lookups_await(holder->lookups, entry->lookup);
	return entry->hold ? g_atomic_rc_box_acquire(entry->hold) : NULL;
}

void holder_fill_stack(void *context, uint32_t tid, uint64_t start, uint64_t size)
{
	struct holder *holder = context;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&holder->lock);
	uint64_t hole = XXH3_64bits_withSeed(&tid, sizeof(tid), start / getpagesize());

	if (holder->filled[hole % HOLES_KEPT] == hole)
		return;
	holder->filled[hole % HOLES_KEPT] = hole;
	lookup_release(lookups_start(holder->lookups,
				     &(struct open_request){ .tid = tid, .start = start, .size = size }, OPEN_STACK));
}

void holder_mark_mapped(struct holder *holder, const struct object *object)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&holder->lock);
	struct entry *entry = entry_of(holder, object);

	if (entry)
		entry->used_us = g_get_monotonic_time();
}

static bool entry_is_idle(const struct entry *entry, struct idleness idleness)
{
	int64_t grace_us = entry->hold && entry->hold->file.lasting ? LASTING_IDLE_US : 0;

	return entry->used_us + grace_us < idleness.idle_since_us && entry->mapped_time <= idleness.time;
}

bool holder_is_idle(struct holder *holder, const struct object *object, struct idleness idleness)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&holder->lock);
	const struct entry *entry = entry_of(holder, object);

	return entry && entry_is_idle(entry, idleness);
}

bool holder_release_idle(struct holder *holder, struct idleness idleness)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&holder->lock);
	bool was_wanted = false;
	struct lookup *lookup;
	struct entry *entry;
	GHashTableIter all;

	lookups_tidy(holder->lookups);
	memset(holder->filled, 0, sizeof(holder->filled));
	g_hash_table_iter_init(&all, holder->entries);
	while (g_hash_table_iter_next(&all, NULL, (void **)&entry)) {
		if (!entry_is_idle(entry, idleness))
			continue;
		was_wanted |= entry->wanted;
		set_hold(holder, entry, NULL);
		g_hash_table_iter_remove(&all);
	}
	g_hash_table_iter_init(&all, holder->unidentified);
	while (g_hash_table_iter_next(&all, NULL, (void **)&lookup))
		if (!lookup->pending && lookup->request.time < idleness.time &&
		    lookup->deadline_us < idleness.idle_since_us)
			g_hash_table_iter_remove(&all);
	return was_wanted;
}
