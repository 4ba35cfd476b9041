/* One sample's walk up its user stack: what the steppers, the kernel's chain and the joiner share. */
#pragma once

#include "common/machine/address_space.h"
#include "common/unwind/frame_state.h"
#include "format/chain.h"

struct walked_frame {
	uint64_t ip;
	uint64_t sp;	   /* 0 if unknown */
	uint64_t function; /* where it starts, or failing that an address in it */
	bool exact;
};

struct walk {
	const struct architecture *arch;
	struct address_space *space;
	struct stack_dump dump;
	bool dump_full; /* the stack may go on past it */
	uint64_t time;
	struct frame_state sampled;

	struct walked_frame *frames; /* leaf first */
	size_t count, room;
	uint64_t last_fp; /* the frame pointer in the last frame, or 0 */
};

/** A way to walk. It appends the frames, the sampled one first, and says why they are cut. */
struct stepper {
	enum cut_cause (*walk)(struct stepper *stepper, struct walk *walk);
	void (*destroy)(struct stepper *stepper);
};

static inline bool walk_append(struct walk *walk, uint64_t ip, uint64_t sp, bool exact)
{
	if (G_UNLIKELY(walk->count == walk->room))
		return false;
	/* No call precedes the trampoline that a signal handler returns to. */
	if (G_UNLIKELY(exact) && walk->count)
		walk->frames[walk->count - 1].exact = true;
	walk->frames[walk->count++] = (struct walked_frame){ ip, sp, ip, exact };
	return true;
}

/** NULL unless @lookup_addr is in executable memory. */
static inline const struct mapping *find_code(struct address_space *space, uint64_t lookup_addr)
{
	const struct mapping *mapping = address_space_find(space, lookup_addr);

	return mapping && mapping->executable ? mapping : NULL;
}
