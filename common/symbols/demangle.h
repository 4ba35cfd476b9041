#pragma once

/** A C++ or Rust name as perf shows it, without parameters or hash. NULL if @name is not mangled. Free it. */
char *demangle(const char *name);
