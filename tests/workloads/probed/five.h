/*
 * Five functions in five kinds of section, for a program and for a kernel module.
 * In a round, the Nth is called N times with id N, so it takes N fifteenths of the time.
 */
#pragma once

struct job {
	long length;
	const char *label;
};

#ifdef __clang__
#define PLACED(name) __attribute__((noinline, used, aligned(64), section(name)))
#else
#define PLACED(name) __attribute__((noipa, used, aligned(64), section(name)))
#endif

static inline __attribute__((always_inline)) unsigned long multiply(unsigned long value, unsigned long steps)
{
	while (steps--) {
		value *= value | 3; /* the hot line */
		__asm__ volatile("" : "+r"(value));
	}
	return value;
}

#define DEFINE_PLACED(function, section)                                                                               \
	static PLACED(section) int function(int id, const struct job *job, unsigned long steps)                        \
	{                                                                                                              \
		multiply(job->length, steps);                                                                          \
		return -id;                                                                                            \
	}

DEFINE_PLACED(in_text, ".text")
DEFINE_PLACED(in_unlikely, ".text.unlikely")
DEFINE_PLACED(in_hot, ".text.hot")
DEFINE_PLACED(in_own, ".text.in_own")
DEFINE_PLACED(in_custom, "custom_code")

static inline void run_round(unsigned long steps)
{
	int (*const functions[])(int, const struct job *, unsigned long) = { in_text, in_unlikely, in_hot, in_own,
									     in_custom };
	struct job job = { 0, "five" };

	for (int id = 1; id <= 5; id++) {
		job.length = 100L * id;
		for (int call = 0; call < id; call++)
			functions[id - 1](id, &job, steps);
	}
}
