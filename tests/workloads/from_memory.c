/* Runs a program from a memfd, so that it never has a path. Usage: from_memory PROGRAM [ARGUMENT...] */
#define _GNU_SOURCE 1
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int memory = memfd_create("program", MFD_CLOEXEC);

	if (argc < 2 || sendfile(memory, open(argv[1], O_RDONLY | O_CLOEXEC), NULL, INT_MAX) <= 0)
		return 2;
	fexecve(memory, argv + 1, environ);
	return 1;
}
