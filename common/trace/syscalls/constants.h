/* The names of the flags and choices that system calls take, without their prefixes, as perf trace shows them. */
#pragma once

#include "common/trace/syscalls/kinds.h"

/** The kinds that are nothing but constants. The list ends with an empty entry. */
extern const struct kind constant_kinds[];

extern const struct constant open_flags_x86[], open_flags_arm[], file_modes[], socket_families[], ip_protocols[],
	socket_options[], tcp_options[];

/** "A|B|0x40": the names that apply to @value, then the bits that none has. A choice without a name is a number. */
void constants_print(GString *out, const struct constant *constants, uint32_t value);
