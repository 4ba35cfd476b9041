/* The sorted table of functions in .eh_frame_hdr. libdw uses it too, but does not tell where a function starts. */
#pragma once

#include "common/objects/binary.h"

#define EH_FRAME_INDEX_HEADER_SIZE 12

struct eh_frame_index {
	uint64_t vaddr;
	struct words entries; /* a function and its entry in .eh_frame, each as 32 bits from `vaddr` */
};

/** Without entries if @binary has no such table. */
struct eh_frame_index eh_frame_index_of(const struct binary *binary);

/** The start of the last function at or before @vaddr, or 0. */
uint64_t eh_frame_index_find(const struct eh_frame_index *index, uint64_t vaddr);

/** The start of the first function after @vaddr, or 0. */
uint64_t eh_frame_index_next(const struct eh_frame_index *index, uint64_t vaddr);
