/* The kinds of value that system calls take, and how each reads as text. */
#pragma once

#include "common/trace/syscalls/call.h"
#include "format/cursor.h"

/** One argument of one call. */
struct argument {
	const struct call *call;
	unsigned index;
	uint64_t value;
	struct span memory; /* what it pointed to; its bytes are NULL if that was not read */
	bool swapped;
	uint16_t machine; /* ELF's number for the kernel's */
};

/** Applies where `value & mask` equals `bits`: a flag, or one choice of an enumeration. */
struct constant {
	uint32_t mask, bits;
	const char *name; /* NULL ends a list */
};

struct kind {
	const char *name;
	void (*print)(GString *out, const struct argument *argument); /* NULL to print `constants` */
	const struct constant *constants;
	bool shows_zero; /* others are left out when they are 0, as perf leaves them out */
	bool is_wide;	 /* a long or a pointer, not an int */
	enum capture_rule capture;
};

/** @name must be one that exists. */
const struct kind *kind_find(const char *name);

/** Whether the argument says anything. */
bool argument_is_shown(const struct kind *kind, const struct argument *argument);
void argument_print(GString *out, const struct kind *kind, const struct argument *argument);
