/* Where a variable is at one instruction, in terms that the kernel can fetch. */
#pragma once

#include "record/probe/sites.h"

/** The number `base` + `offset`, or the memory at that address. */
struct fetch {
	char *base; /* "%di", "+8(%di)" or "\5"; NULL if `offset` is an address in the image */
	int64_t offset;
	bool in_memory;
	unsigned skipped_bits; /* at the low end of a register that holds more than is wanted */
};

enum availability {
	AVAILABLE,
	OPTIMIZED_OUT,
	NOT_STORED_YET, /* its place is in the frame, and the prologue has not run */
	NOT_FETCHABLE	/* it is computed, per thread or CPU, or in a register that probes cannot read */
};

/** "is optimized out", to follow a variable's name. */
const char *availability_text(enum availability availability);

/** The part of a variable that is wanted. */
struct byte_range {
	uint64_t offset, size;
};

/** @fetch must be all zero, and be cleared afterwards whatever the result. */
enum availability variable_locate(struct probe_image *image, struct site *site, Dwarf_Die *variable,
				  struct byte_range part, struct fetch *fetch);

void fetch_clear(struct fetch *fetch);

/** The kernel's syntax for the value, or NULL if it has none. Free it. */
char *fetch_text(const struct fetch *fetch, struct probe_image *image, const struct site *site, bool in_user_memory);

/** Go from a pointer to the memory that it points at. */
bool fetch_follow(struct fetch *fetch, struct probe_image *image, const struct site *site);
