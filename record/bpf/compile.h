/* Compiles a user's C file to a BPF object, with clang or $CLANG. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/** BTF holds only the types that a global refers to, so each of @kept_types ("struct x", then NULL) gets one. */
GBytes *bpf_compile(const char *path, const char *const *kept_types, bool verbose, GError **error);
