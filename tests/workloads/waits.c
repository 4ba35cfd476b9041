/* Waits of known lengths. `waits naps`, `waits storm` or `waits threads COUNT`; the last runs until it is killed. */
#include "spin.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int there[2], back[2];

static double wall_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

KEPT void nap_often(void)
{
	for (int i = 0; i < 100; i++)
		usleep(6000);
	NO_TAIL_CALL();
}

KEPT void nap_once(void)
{
	usleep(300000);
	NO_TAIL_CALL();
}

KEPT void doze_briefly(void)
{
	usleep(1);
	NO_TAIL_CALL();
}

KEPT void work(double seconds)
{
	for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
		spin(SPIN_UNIT);
}

KEPT void *echo(void *unused)
{
	for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
		;
	return unused;
}

KEPT long ping(double seconds)
{
	long rounds = 0;
	char byte = 0;

	for (double end = wall_seconds() + seconds; wall_seconds() < end; rounds++)
		if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
			abort();
	return rounds;
}

KEPT void *stay_parked(void *unused)
{
	pause();
	NO_TAIL_CALL();
	return unused;
}

static void start_threads(long count, void *(*run)(void *))
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	while (count--)
		if (pthread_create(&thread, &small, run, NULL) != 0)
			abort();
}

static void timed(const char *name, void (*run)(void))
{
	double start = wall_seconds();

	run();
	printf("%s %.0f\n", name, (wall_seconds() - start) * 1e9);
}

int main(int argc, char **argv)
{
	double start = wall_seconds();

	if (argc > 2 && strcmp(argv[1], "threads") == 0) {
		start_threads(strtol(argv[2], NULL, 10), stay_parked);
		puts("ready");
		fflush(stdout);
		work(1000);
	} else if (argc > 1 && strcmp(argv[1], "storm") == 0) {
		if (pipe(there) < 0 || pipe(back) < 0)
			abort();
		start_threads(1, echo);
		printf("rounds %ld\n", ping(0.7));
		for (int i = 0; i < 500; i++)
			doze_briefly();
		timed("nap_once", nap_once);
	} else {
		timed("nap_often", nap_often);
		work(0.2);
	}
	printf("main %.0f\n", (wall_seconds() - start) * 1e9);
	return 0;
}
