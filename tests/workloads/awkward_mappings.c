/* Maps, as code, what a recorder must not open: a device, a leased file, and a path that then becomes a FIFO. */
#define _GNU_SOURCE 1
#include "spin.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static int map_as_code(const char *path, int flags)
{
	int fd = open(path, flags, 0600);

	if (fd < 0 || (flags & O_CREAT && ftruncate(fd, 4096) < 0))
		abort();
	/* This fails where the mount forbids it, and then there is nothing to trip over. */
	(void)mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	return fd;
}

KEPT void carry_on(void)
{
	while (cpu_seconds() < 0.2)
		spin(SPIN_UNIT);
}

int main(void)
{
	signal(SIGIO, SIG_IGN);
	map_as_code("/dev/zero", O_RDONLY);
	fcntl(map_as_code("leased", O_RDWR | O_CREAT), F_SETLEASE, F_WRLCK);
	map_as_code("swapped", O_RDWR | O_CREAT);
	if (mkfifo("fifo", 0600) < 0 || rename("fifo", "swapped") < 0)
		abort();
	carry_on();
	return 0;
}
