/* Functions in every kind of section, with aliases and calls through the PLT. It needs no C library. */

#define NAMED(name) __attribute__((noinline, used, section(name)))

volatile int sink;

int imported(int value);
int also_imported(int value);
int in_text(int value);
int in_hot(int value);

__attribute__((noinline)) int in_text(int value)
{
	return sink = value * 3;
}

NAMED(".text.hot") int in_hot(int value)
{
	return sink = value * 5;
}

NAMED(".text.unlikely") static int in_unlikely(int value)
{
	return sink = value * 7;
}

NAMED(".text.own") static int in_own_section(int value)
{
	return sink = value * 11;
}

NAMED("faraway") static int in_own_segment(int value)
{
	return sink = value * 13;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): as the C library names its aliases */
int __in_hot_with_underscores(int value) __attribute__((alias("in_hot")));
int hot(int value) __attribute__((alias("in_hot")));

#ifdef IMPORTS
int calls_imports(int value);

int calls_imports(int value)
{
	return imported(value) + also_imported(value);
}
#endif

int main(void)
{
	return in_text(1) + in_hot(2) + in_unlikely(3) + in_own_section(4) + in_own_segment(5);
}
