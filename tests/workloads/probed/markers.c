/* Passes two SDT markers three times. The second is passed only while its semaphore is raised. */
#if __has_include(<sys/sdt.h>)
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

volatile unsigned short shop_sale_semaphore __attribute__((section(".probes")));
volatile unsigned short shop_audit_semaphore __attribute__((section(".probes")));
long total = 50;

int main(int argc, char **argv)
{
	for (int i = 0; i < 2 + argc; i++) {
		DTRACE_PROBE3(shop, sale, -i, 42, total);
		if (shop_audit_semaphore)
			DTRACE_PROBE1(shop, audit, argv[0][0]);
		total += 5;
		__asm__ volatile("" : : : "memory");
	}
	return 0;
}
#endif
