/* Names from a program, library or vdso on this machine: its symbols, its DWARF and, for Go, its own table. */
#pragma once

#include "common/symbols/source.h"

/** Never NULL: without a binary, it says why. */
struct symbol_source *elf_source_create(const struct source_context *context, const struct object *object);
