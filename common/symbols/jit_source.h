/*
 * Names of JIT code, from jitdump files and perf maps.
 *
 * Pinning turns an address that a jitdump describes into the code's number and an offset in it, with the top bit set.
 * Other addresses stay as they are, and are looked up in the map, where the last line for an address wins.
 */
#pragma once

#include "common/symbols/source.h"

/** Never NULL, since the files may be written later. */
struct symbol_source *jit_source_create(struct finder *finder, const struct object *object);

/** As symbolizer_jit_text(). */
struct jit_text jit_source_text(struct symbol_source *source, const struct function *function);
