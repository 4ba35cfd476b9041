/* Works in before(), maps more distinct pieces of code than rec keeps in mind, and then works in after(). */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "spin.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

KEPT void before(void)
{
	spin(SPIN_UNIT);
}

KEPT void after(void)
{
	spin(SPIN_UNIT);
}

KEPT void work(void (*step)(void), double seconds)
{
	for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
		step();
}

int main(void)
{
	void *place = NULL;

	work(before, 0.1);
	for (int i = 0; i < 9000; i++) {
		char name[32];

		snprintf(name, sizeof(name), "code%d", i);

		int fd = memfd_create(name, 0);

		place = mmap(place, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | (place ? MAP_FIXED : 0), fd, 0);
		if (place == MAP_FAILED || close(fd) < 0)
			return 1;
		work(before, 0.00005);
	}
	sleep(2); /* rec looks at its tables once a second */
	work(after, 0.1);
	return 0;
}
