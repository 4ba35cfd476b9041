#include "common/unwind/joiner.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define SET_COUNT (1 << 17)
#define SET_SIZE 4

struct link {
	uint64_t key;
	uint64_t caller_ip; /* 0 for a root */
	uint64_t caller_function;
	uint64_t caller_sp : 63;
	uint64_t caller_exact : 1;
};

struct joiner {
	struct link sets[SET_COUNT][SET_SIZE]; /* each with its latest link first */
	bool rehearsing;
};

struct joiner *joiner_create(void)
{
	return g_new0(struct joiner, 1);
}

void joiner_destroy(struct joiner *joiner)
{
	g_free(joiner);
}

void joiner_set_rehearsing(struct joiner *joiner, bool rehearsing)
{
	joiner->rehearsing = rehearsing;
}

static struct loose_end end_at(const struct thread *thread, const struct walked_frame *frame)
{
	return (struct loose_end){ thread->tid, thread->process->since, frame->function, frame->sp };
}

/* NULL if @frame has no link and is not to be given one. */
static struct link *find_link(struct joiner *joiner, struct loose_end frame, bool add)
{
	uint64_t key = XXH3_64bits(&frame, sizeof(frame));
	struct link *set = joiner->sets[key % SET_COUNT], found;
	size_t at = 0;

	while (at < SET_SIZE - 1 && set[at].key != key)
		at++;
	if (set[at].key != key && !add)
		return NULL;
	found = set[at];
	found.key = key;
	memmove(set + 1, set, at * sizeof(*set));
	set[0] = found;
	return set;
}

static void set_caller(struct joiner *joiner, struct loose_end frame, const struct walked_frame *caller)
{
	if (joiner->rehearsing && find_link(joiner, frame, false))
		return;

	struct link *link = find_link(joiner, frame, true);

	*link = (struct link){ link->key, caller->ip, caller->function, caller->sp, caller->exact };
}

/* Returns the last frame whose stack address is known. */
static size_t learn(struct joiner *joiner, const struct thread *thread, const struct walk *walk, bool whole)
{
	size_t last = 0;

	for (; last + 1 < walk->count && walk->frames[last + 1].sp; last++)
		set_caller(joiner, end_at(thread, &walk->frames[last]), &walk->frames[last + 1]);
	if (whole && last + 1 == walk->count)
		set_caller(joiner, end_at(thread, &walk->frames[last]), &(struct walked_frame){ 0 });
	return last;
}

static void move_to_caller(struct loose_end *end, const struct link *link)
{
	end->function = link->caller_function;
	end->sp = link->caller_sp;
}

enum cut_cause joiner_follow(struct joiner *joiner, struct loose_end *end, struct walk *walk, enum cut_cause cause)
{
	for (const struct link *link; (link = find_link(joiner, *end, false)); move_to_caller(end, link)) {
		if (!link->caller_ip)
			return CUT_NONE;
		if (!walk_append(walk, link->caller_ip, link->caller_sp, link->caller_exact))
			return CUT_TOO_DEEP;
	}
	return cause;
}

enum cut_cause joiner_complete(struct joiner *joiner, const struct thread *thread, struct walk *walk,
			       enum cut_cause cause, struct loose_end *end)
{
	size_t at = learn(joiner, thread, walk, cause == CUT_NONE);

	if (cause == CUT_NONE || joiner->rehearsing)
		return cause;
	*end = end_at(thread, &walk->frames[at]);
	/* What the kernel's chain added is fact, and an inference must agree with it. */
	while (++at < walk->count) {
		const struct link *link = find_link(joiner, *end, false);

		if (!link || link->caller_ip != walk->frames[at].ip) {
			end->sp = 0;
			return cause;
		}
		move_to_caller(end, link);
	}
	return joiner_follow(joiner, end, walk, cause);
}
