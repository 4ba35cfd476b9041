/* A 32-bit program that needs no C library: it spins under _start > outer > middle > leaf. */
#define FRAME __attribute__((noinline, used)) static

FRAME void leaf(void)
{
	volatile int local[4] = { 0 };

	for (int i = 0; i < 20000; i++)
		local[i & 3] += i;
}

FRAME void middle(unsigned size)
{
	_Alignas(64) char aligned[64];

	__asm__ volatile("" : : "r"(aligned), "r"(__builtin_alloca(size)) : "memory");
	leaf();
}

FRAME void outer(void)
{
	for (unsigned i = 0; i < 15000; i++)
		middle(i % 64 + 1);
}

#ifdef __i386__
__asm__(".text\n.globl _start\n.type _start, @function\n"
	"_start: .cfi_startproc; .cfi_undefined %eip; call outer; mov $1, %eax; xor %ebx, %ebx; int $0x80\n"
	".cfi_endproc; .size _start, .-_start");
#endif
