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
};

struct joiner *joiner_create(void)
{
	return g_new0(struct joiner, 1);
}

void joiner_destroy(struct joiner *joiner)
{
	g_free(joiner);
}

/* NULL if @frame has no link and is not to be given one. */
static struct link *find_link(struct joiner *joiner, const struct thread *thread, const struct walked_frame *frame,
			      bool add)
{
	const uint64_t identity[] = { thread->serial, thread->process->since, frame->function, frame->sp };
	uint64_t key = XXH3_64bits(identity, sizeof(identity));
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

/* Returns the last frame whose stack address is known. */
static size_t learn(struct joiner *joiner, const struct thread *thread, const struct walk *walk, bool whole)
{
	size_t last = 0;

	for (; last + 1 < walk->count && walk->frames[last + 1].sp; last++) {
		const struct walked_frame *caller = &walk->frames[last + 1];
		struct link *link = find_link(joiner, thread, &walk->frames[last], true);

		*link = (struct link){ link->key, caller->ip, caller->function, caller->sp, caller->exact };
	}
	if (whole && last + 1 == walk->count)
		find_link(joiner, thread, &walk->frames[last], true)->caller_ip = 0;
	return last;
}

enum cut_cause joiner_complete(struct joiner *joiner, const struct thread *thread, struct walk *walk,
			       enum cut_cause cause)
{
	size_t at = learn(joiner, thread, walk, cause == CUT_NONE);
	struct walked_frame frame = walk->frames[at];

	while (cause != CUT_NONE) {
		const struct link *link = find_link(joiner, thread, &frame, false);

		if (!link)
			break;
		if (!link->caller_ip)
			return at + 1 == walk->count ? CUT_NONE : cause;
		frame = (struct walked_frame){ link->caller_ip, link->caller_sp, link->caller_function,
					       link->caller_exact };
		/* What the kernel's chain added is fact, and an inference must agree with it. */
		if (++at < walk->count) {
			if (walk->frames[at].ip != frame.ip)
				break;
		} else if (!walk_append(walk, frame.ip, frame.sp, frame.exact)) {
			return CUT_TOO_DEEP;
		}
	}
	return cause;
}
