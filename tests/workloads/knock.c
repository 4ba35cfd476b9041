/*
 * knock COUNT [MARK]: makes a system call that little else makes, with MARK and 0, 1, 2... as its arguments, and
 * writes to `knocks` each time. With a COUNT of 0 it goes on, at a gentle rate, for a minute.
 */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

volatile long knocks;

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	long mark = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	alarm(60);
	for (long i = 0; i < count || !count; i++) {
		syscall(SYS_sched_rr_get_interval, mark, i);
		knocks = i;
		if (!count)
			usleep(200);
	}
	return 0;
}
