/* Tuning of the allocator. */
#pragma once

/**
 * For a command that builds large tables and then ends: ask for a heap of huge pages that keeps what is freed.
 * A page fault costs more than all the work that is then done in a small page.
 */
void heap_prepare_for_tables(void);
