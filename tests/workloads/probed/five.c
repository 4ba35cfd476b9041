/* Usage: five ROUNDS [STEPS] */
#include "five.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
	for (long round = strtol(argv[1], NULL, 10); round > 0; round--)
		run_round(argc > 2 ? strtoul(argv[2], NULL, 10) : 1);
	return 0;
}
