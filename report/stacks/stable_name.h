/* A function's name without what compilers add to it, which changes from build to build. */
#pragma once

#include <glib.h>

/** Drops .isra.0, .llvm.N and their like, " [clone ...]" and Rust's hashes. Returns the text of @out. */
const char *stable_name(GString *out, const char *name);
