/* Stands in for a kernel with a section for each function. Each has a line of its own, and the last an inlined call. */
volatile int sink;
__attribute__((section(".data..percpu"))) int per_cpu;

static inline __attribute__((always_inline)) void inlined(void)
{
	sink = 4; /* in delta */
}

void alpha(void);
void beta(void);
void delta(void);

void alpha(void)
{
	sink = 1; /* in alpha */
}

void beta(void)
{
	sink = 2; /* in beta */
}

void delta(void)
{
	inlined();
}
