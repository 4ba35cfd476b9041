/* perf's names for the numbers in a sample. */
#pragma once

#include "format/sample.h"

/** Append the name of register @bit on the ELF machine @machine, right-aligned or left-aligned in @width. */
void register_describe(GString *out, uint16_t machine, unsigned bit, int width);

/** "" if the kind is not known. */
const char *branch_type_name(const struct branch *branch);

/** NULL if it was not recorded. */
const char *branch_speculation_name(const struct branch *branch);

/** Append the set bits as ranges, "0-3,8", and return how many there are. */
uint64_t bitmap_describe(GString *out, struct words bitmap);
