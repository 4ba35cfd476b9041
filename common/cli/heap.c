#include "common/cli/heap.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Address space only: pages come as they are touched. A heap that grows past this goes on in small pages. */
#define RESERVED_SIZE (512 << 20)
#define GROWTH_SIZE (4 << 20)
#define HUGE_PAGE_SIZE (2 << 20)
/* A virtual machine may need milliseconds to back a huge page, which a small job would not win back. */
#define SMALL_PAGED_SIZE (8 << 20)

void heap_prepare_for_tables(void)
{
	char *start = sbrk(0);

	mallopt(M_ARENA_MAX, 1);
	mallopt(M_TRIM_THRESHOLD, 2 * RESERVED_SIZE);
	mallopt(M_MMAP_THRESHOLD, 2 * GROWTH_SIZE);
	mallopt(M_TOP_PAD, RESERVED_SIZE);

	void *volatile grower = malloc(GROWTH_SIZE);

	free(grower);
	mallopt(M_TOP_PAD, GROWTH_SIZE);
	start += SMALL_PAGED_SIZE - (uintptr_t)start % HUGE_PAGE_SIZE;
	if ((char *)sbrk(0) > start)
		madvise(start, (char *)sbrk(0) - start, MADV_HUGEPAGE);
}
