/* For workloads with a known split of time. */
#pragma once

#include <time.h>

/** A function that keeps its own name and frame. */
#ifdef __clang__
#define KEPT static __attribute__((noinline, used, aligned(64)))
#else
#define KEPT static __attribute__((noipa, used, aligned(64)))
#endif

#define NO_TAIL_CALL() __asm__ volatile("")

/** Some tens of microseconds. */
#define SPIN_UNIT 23117UL

/** A chain of multiplications takes the same time per step wherever its loop is placed. */
static inline __attribute__((always_inline)) void spin(unsigned long steps)
{
	volatile unsigned long seed = steps; /* on the stack, so that even a leaf gets a frame */
	unsigned long value = seed;

	while (steps--) {
		value *= value | 3;
		__asm__ volatile("" : "+r"(value));
	}
}

static inline double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
