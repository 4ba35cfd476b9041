/* Code at a known depth of inlining. Tests find its lines by the comments. It needs no C library. */

#define INLINED static inline __attribute__((always_inline))

volatile int sink;

INLINED void innermost(void)
{
	sink = 0x1234567; /* the store */
}

INLINED void middle(int count)
{
	for (int i = 0; i < count; i++) {
		if (__builtin_expect(sink == i, 0))
			innermost(); /* the inner call */
		sink = i;
	}
}

__attribute__((noinline, used)) static void before(int count)
{
	sink = count;
}

__attribute__((noinline, used)) static void holder(int count)
{
	before(count);
	middle(count); /* the outer call */
	sink = count;
}

int main(void)
{
	holder(sink);
	return 0;
}
