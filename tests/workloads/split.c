/* Spends 60%, 30% and 10% of its CPU time in three functions, all below outer(). Usage: split [SECONDS] */
#include "spin.h"

#include <stdlib.h>

KEPT void sixty(void)
{
	spin(6 * SPIN_UNIT);
}

KEPT void thirty(void)
{
	spin(3 * SPIN_UNIT);
}

KEPT void ten(void)
{
	spin(SPIN_UNIT);
}

KEPT void outer(void)
{
	sixty();
	thirty();
	ten();
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 0.3;

	do
		outer();
	while (cpu_seconds() < seconds);
	return 0;
}
