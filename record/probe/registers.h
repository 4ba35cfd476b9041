/* The registers that a probe can read, by the names that the kernel knows them under. */
#pragma once

#include <stdint.h>

/** By DWARF number, with its '%'. NULL for any other register, such as one for floating point. */
const char *register_name(uint16_t machine, uint64_t number);

/** The register of the integer argument @index in the standard calling convention, or NULL. */
const char *register_of_argument(uint16_t machine, unsigned index);

/** An SDT marker's operand, such as "-8(%rbp)" or "[sp, 16]", in the kernel's syntax. NULL if it has none. Free it. */
char *operand_translate(uint16_t machine, const char *operand);
