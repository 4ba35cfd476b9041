/* Calls getppid() BATCHES times COUNT times, with 2 ms between batches. Usage: counted COUNT [BATCHES] */
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;

	for (long batches = argc > 2 ? strtol(argv[2], NULL, 10) : 1; batches > 0; batches--) {
		for (long i = 0; i < count; i++)
			getppid();
		usleep(2000);
	}
	return 0;
}
