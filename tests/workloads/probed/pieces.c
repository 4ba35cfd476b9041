/* gcc splits check() into a head, which it inlines, and check.part.0. It is called 20 times, and depth() 6 times. */
#include <stdio.h>

volatile int sink;

int check(int value);
int check(int value)
{
	if (__builtin_expect(value % 5 != 0, 1))
		return 0;
	for (int i = 0; i < value; i++) {
		sink += fprintf(stderr, "%.0s", "a");
		sink += fprintf(stderr, "%.0d", 0 * sink);
		sink += fflush(stderr);
		sink += fflush(stdout);
	}
	return sink;
}

static int depth(int levels)
{
	sink = levels;
	if (levels)
		sink += depth(levels - 1);
	return sink;
}

int main(int argc, char **argv)
{
	int (*volatile indirect)(int) = check;

	(void)argv;
	for (int i = 0; i < 9 + argc; i++) {
		sink += check(i);
		sink += indirect(i);
	}
	depth(4 + argc);
	return 0;
}
