/* C++ and Rust names. Rust's lose their hash. Both functions give NULL for a name that is not mangled, else a copy. */
#pragma once

/** As people type it: "space::Box<int>::open". */
char *demangle(const char *name);

/** As reports show it, with what tells overloads and clones apart: "space::Box<int>::open(int) [clone .cold]". */
char *demangle_signature(const char *name);
