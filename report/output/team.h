/* Prints the parts of a text on several threads, with the result that printing them in turn would have. */
#pragma once

#include "report/output/output.h"

struct team_opts {
	void *context;
	size_t part_count;
	/** What one thread keeps between its parts. */
	void *(*create_member)(void *context, struct output *output);
	GDestroyNotify destroy_member;
	/** @output is the thread's own. Use it as any other, but do not flush or finish it. */
	void (*print_part)(void *member, size_t part, struct output *output);
};

/** A part should be a fraction of OUTPUT_BLOCK_SIZE. A longer one waits for its turn, and so takes no more memory. */
void team_print(struct output *output, const struct team_opts *opts);
