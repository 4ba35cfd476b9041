#include "common/cli/heap.h"

#include <glib.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Address space only: pages come as they are touched. A heap that grows past this goes on in small pages. */
#define RESERVED_SIZE (512 << 20)
#define GROWTH_SIZE (4 << 20)
#define HUGE_PAGE_SIZE (2 << 20)
#define POPULATED_SIZE_MIN (64 << 10)
/* Half-used huge pages would be much of a small job's memory. */
#define SMALL_PAGED_SIZE (8 << 20)
#define SMALL_PAGED_SIZE_IN_GUEST (256 << 20)
/* Until a balloon driver sets it, the order is -1, or 11 and more before Linux 6.2. */
#define REPORTING_ORDER "/sys/module/page_reporting/parameters/page_reporting_order"
#define REPORTING_ORDER_MAX 10

/*
 * Such a guest hands its free huge pages to the host, and takes milliseconds to get each back. Small free pages stay
 * its own. Huge ones still win in a loop of runs, which pass them on, but a single run takes up to twice as long.
 */
static bool gives_free_pages_to_host(void)
{
	g_autofree char *order = NULL;

	return g_file_get_contents(REPORTING_ORDER, &order, NULL, NULL) &&
	       g_ascii_string_to_unsigned(g_strchomp(order), 10, 0, REPORTING_ORDER_MAX, NULL, NULL);
}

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
	start += (gives_free_pages_to_host() ? SMALL_PAGED_SIZE_IN_GUEST : SMALL_PAGED_SIZE) -
		 (uintptr_t)start % HUGE_PAGE_SIZE;
	if ((char *)sbrk(0) > start)
		madvise(start, (char *)sbrk(0) - start, MADV_HUGEPAGE);
}

void heap_populate(void *start, size_t size)
{
	size_t skew = (uintptr_t)start % getpagesize();

	if (size >= 2 * HUGE_PAGE_SIZE && !gives_free_pages_to_host())
		madvise((char *)start - skew, skew + size, MADV_HUGEPAGE);
	if (size >= POPULATED_SIZE_MIN)
		madvise((char *)start - skew, skew + size, MADV_POPULATE_WRITE);
}

void exit_without_freeing(void)
{
#ifndef CHECKS_LEAKS
	_exit(EXIT_SUCCESS);
#endif
}
