/* Calls parse() ten times. Tests find lines by the comments on them. Link with twin.c. */

#ifdef __clang__
#define KEPT __attribute__((noinline, used))
#else
#define KEPT __attribute__((noipa, used))
#endif
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")

struct header {
	int key;
	const char *name;
};

struct request {
	int length;
	char method[8];
	unsigned version : 3, flags : 7;
	union {
		long cookie;
		void *context;
	};
	struct header headers[3];
	int grid[2][3];
	struct request *next;
};

void call_other_twin(void);

static int served = 1000;
long lost = 7;

static KEPT void twin(int id)
{
	USE(id);
}

static inline __attribute__((always_inline)) int scale(int amount)
{
	USE(amount);
	return amount * 3;
}

static KEPT void pause_here(void)
{
	USE(0);
}

static KEPT __attribute__((cold)) void complain(int length)
{
	USE(length);
}

KEPT int parse(struct request *request, int length, const char *path);
int parse(struct request *request, int length, const char *path)
{
	int doubled = 2 * length;

	USE(path);
	pause_here(); /* with locals */
	USE(doubled);
	if (length == 4) {
		complain(length);
		USE(served);
	}
	served++;
	return scale(request->length) - 100;
}

static KEPT void forget(long lost)
{
	USE(lost);
	pause_here();
	pause_here(); /* after the last use */
	USE(0);
}

/* The first statement is the head of a loop. */
static KEPT void count_down(int count)
{
	do {
		USE(count);
	} while (--count);
}

static KEPT long many(long a, long b, long c, long d, long e, long f, long seventh)
{
	return a + b + c + d + e + f + seventh;
}

/* gcc passes the member instead of the pointer, in a clone. */
static __attribute__((noinline)) int measure(const struct request *request, int extra)
{
	return request->length * extra;
}

int main(int argc, char **argv)
{
	struct request last = { .length = 77 };
	struct request request = { .method = "GET",
				   .version = 5,
				   .flags = 99,
				   .cookie = -12,
				   .headers[2] = { -3, "Host" },
				   .grid[1][2] = 12,
				   .next = &last };

	USE(argv);
	for (int i = 1; i < 10 + argc; i++) {
		request.length = i;
		USE(parse(&request, i, "/index"));
		USE(scale(i + 100));
		USE(measure(&request, i));
	}
	twin(1);
	call_other_twin();
	forget(argc + 40);
	count_down(argc + 4);
	USE(many(1, 2, 3, 4, 5, 6, 7));
	return 0;
}
