/* Tuning of the allocator. */
#pragma once

#include <stddef.h>

/**
 * For a command that builds large tables and then ends: ask for a heap of huge pages that keeps what is freed.
 * A page fault costs more than all the work that is then done in a small page.
 */
void heap_prepare_for_tables(void);

/** For memory that is about to be filled: one call for its pages is a third cheaper than a fault for each. */
void heap_populate(void *start, size_t size);

/**
 * End the process with success, once all is written. Freeing its tables first would take a twentieth of a report's
 * time. Under AddressSanitizer this returns instead, so that leaks still show.
 */
void exit_without_freeing(void);
