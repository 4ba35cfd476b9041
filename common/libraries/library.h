/*
 * Libraries that few runs need, and that would slow every start, are loaded on first use.
 *
 * Each has a list of its functions without their prefix, LIST(X, PREFIX), and a struct with a pointer to each.
 */
#pragma once

#include "format/error.h"

#include <dlfcn.h>

#define LIBRARY_POINTER(prefix, name) typeof(prefix##name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define LIBRARY_LOOKUP(prefix, name) .name = dlsym(handle, #prefix #name),

/** Defines TYPE_load(), which fills a struct TYPE from the file @soname. */
#define DEFINE_LIBRARY(type, soname, LIST, prefix)                                                                     \
	struct type {                                                                                                  \
		LIST(LIBRARY_POINTER, prefix)                                                                          \
	};                                                                                                             \
                                                                                                                       \
	static inline bool type##_load(struct type *library, GError **error)                                           \
	{                                                                                                              \
		void *handle = dlopen(soname, RTLD_LAZY);                                                              \
                                                                                                                       \
		if (!handle) {                                                                                         \
			fail(error, "this needs " #type ": %s", dlerror());                                            \
			return false;                                                                                  \
		}                                                                                                      \
		*library = (struct type){ LIST(LIBRARY_LOOKUP, prefix) };                                              \
		return true;                                                                                           \
	}
