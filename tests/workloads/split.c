/* Spends 60%, 30% and 10% of its CPU time in three functions, all below outer(). Usage: split [SECONDS] */
#include "spin.h"

#include <stdlib.h>

static volatile unsigned long unit = SPIN_UNIT;

KEPT void sixty(void)
{
	spin(6 * unit);
}

KEPT void thirty(void)
{
	spin(3 * unit);
}

KEPT void ten(void)
{
	spin(unit);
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

	/* Rounds of one length would beat with the sampling timer on some CPU. */
	do {
		outer();
		unit = SPIN_UNIT + unit * 7919 % (3 * SPIN_UNIT + 2);
	} while (cpu_seconds() < seconds);
	return 0;
}
