/* Starts loading a cache line that will be needed soon. Any address will do. */
#pragma once

#define CACHE_LINE_SIZE 64

static inline void prefetch(const void *address)
{
	__builtin_prefetch(address);
	/* gcc takes a function that only prefetches for one without effect, and drops the calls to it. */
	__asm__ volatile("");
}
