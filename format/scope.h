/*
 * Scope guards for our own types, which GLib's g_autoptr() cannot name without a typedef.
 *
 *	DEFINE_OWNED(reader)					beside reader_destroy(), which accepts NULL
 *	OWNED(reader) reader = reader_open(...);		g_steal_pointer() hands it on
 */
#pragma once

#include <glib.h>

#define DEFINE_OWNED(type)                                                                                             \
	static inline void type##_cleanup(struct type **owned)                                                         \
	{                                                                                                              \
		type##_destroy(*owned);                                                                                \
	}

#define OWNED(type) __attribute__((cleanup(type##_cleanup), unused)) struct type *
