#include "common/objects/eh_frame_index.h"

#include "format/bisect.h"

#include <dwarf.h>

struct eh_frame_index eh_frame_index_of(const struct binary *binary)
{
	const uint32_t searchable = 1 | (DW_EH_PE_pcrel | DW_EH_PE_sdata4) << 8 | DW_EH_PE_udata4 << 16 |
				    (DW_EH_PE_datarel | DW_EH_PE_sdata4) << 24;
	const struct section *section = binary_section(binary, ".eh_frame_hdr");
	struct cursor cursor;

	if (!section)
		return (struct eh_frame_index){ 0 };
	cursor = cursor_over(section->stored.bytes, section->stored.size, binary->swapped);
	if (cursor_u32(&cursor) != searchable)
		return (struct eh_frame_index){ 0 };
	cursor_u32(&cursor); /* where .eh_frame is */
	return (struct eh_frame_index){ section->header.sh_addr, cursor_words(&cursor, cursor_u32(&cursor)) };
}

static uint64_t start_of(const struct eh_frame_index *index, size_t number)
{
	return number < index->entries.count ? index->vaddr + (int32_t)words_at(index->entries, number) : 0;
}

static size_t count_started(const struct eh_frame_index *index, uint64_t vaddr)
{
	return COUNT_LEADING(i, index->entries.count, start_of(index, i) <= vaddr);
}

uint64_t eh_frame_index_find(const struct eh_frame_index *index, uint64_t vaddr)
{
	return start_of(index, count_started(index, vaddr) - 1);
}

uint64_t eh_frame_index_next(const struct eh_frame_index *index, uint64_t vaddr)
{
	return start_of(index, count_started(index, vaddr));
}
