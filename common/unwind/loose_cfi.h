/* Call frame information outside any ELF file, as a jitdump carries it. */
#pragma once

#include "common/unwind/rule.h"

/** Like cfi_compile(), from the contents of an .eh_frame that lies at @eh_frame_vaddr. */
bool loose_cfi_compile(struct span eh_frame, uint64_t eh_frame_vaddr, const struct architecture *arch, uint64_t vaddr,
		       struct rule_answer *answer);
