/* split.c without the C library, so that an archive of it is small. For x86-64, with -nostdlib -static. */
#include "spin.h"

KEPT void sixty(void)
{
	spin(6 * SPIN_UNIT);
}

KEPT void forty(void)
{
	spin(4 * SPIN_UNIT);
}

KEPT void outer(void)
{
	for (int i = 0; i < 400; i++) {
		sixty();
		forty();
	}
}

__asm__(".globl _start\n"
	".type _start, @function\n"
	"_start: .cfi_startproc\n"
	".cfi_undefined rip\n"
	"call outer\n"
	"mov $60, %eax\n" /* exit(0) */
	"xor %edi, %edi\n"
	"syscall\n"
	".cfi_endproc\n"
	".size _start, . - _start\n");
