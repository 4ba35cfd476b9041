/* The parts of a memory sample's data_src, in perf's words. Each function appends one. */
#pragma once

#include <glib.h>
#include <stdint.h>

void data_source_level(GString *out, uint64_t source);
void data_source_snoop(GString *out, uint64_t source);
void data_source_tlb(GString *out, uint64_t source);
void data_source_lock(GString *out, uint64_t source);
void data_source_block(GString *out, uint64_t source);

/** The operation, and all of them: "|OP LOAD|LVL L1 hit|...". */
void data_source_describe(GString *out, uint64_t source);

/** "4K", "2M", or "N/A" for 0. */
void page_size_describe(GString *out, uint64_t bytes);
