/* System calls by their i386 numbers, which name other calls on x86-64. Build with -m32 -nostdlib -static -e start. */
#if defined(__i386__)
enum {
	I386_EXIT = 1,
	I386_OPEN = 5,
	I386_GETUID32 = 199
};

static void call(int number, long first, long second)
{
	__asm__ volatile("int $0x80" : "+a"(number) : "b"(first), "c"(second), "d"(0) : "memory");
}

void start(void);
void start(void)
{
	call(I386_OPEN, (long)"/no/such/file", 0);
	call(I386_GETUID32, 0, 0);
	call(I386_EXIT, 0, 0);
}
#endif
