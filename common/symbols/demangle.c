#include "common/symbols/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>

/* The C++ demangler works on the stack, and by default leaves alone any name above 1 KB, which templates exceed. */
#define MANGLED_LIMIT 8192
/* Back references let a short name expand exponentially. */
#define DEMANGLED_LIMIT 65536

struct output {
	GString *text;
	jmp_buf too_long;
};

static void append_part(const char *part, size_t length, void *data)
{
	struct output *output = data;

	if (output->text->len + length > DEMANGLED_LIMIT)
		longjmp(output->too_long, 1);
	g_string_append_len(output->text, part, length);
}

/* What a linker or an optimizer has put behind a Rust name, such as ".cold", less LLVM's serial number. */
static void append_rust_suffix(GString *text, const char *name)
{
	const char *hash = name[1] == 'Z' ? g_strrstr(name, "17h") : NULL;
	const char *suffix = strchr(hash ?: name, '.');
	const char *serial = suffix ? strstr(suffix, ".llvm.") : NULL;

	if (suffix)
		g_string_append_len(text, suffix, serial ? serial - suffix : -1);
}

static bool demangle_into(GString *text, const char *name, int options)
{
	struct output output = { .text = text };

	if (setjmp(output.too_long))
		return false;
	/* Rust first, since its older names are also valid C++. */
	if (rust_demangle_callback(name, DMGL_NO_OPTS, append_part, &output)) {
		if (options & DMGL_PARAMS)
			append_rust_suffix(text, name);
		return true;
	}
	g_string_truncate(text, 0);
	return cplus_demangle_v3_callback(name, options | DMGL_NO_RECURSE_LIMIT, append_part, &output);
}

static char *demangle_with(const char *name, int options)
{
	g_autoptr(GString) text = NULL;
	g_autofree char *bare = NULL;
	size_t length;

	if (!g_str_has_prefix(name, "_Z") && !g_str_has_prefix(name, "_R"))
		return NULL;
	length = strcspn(name, "@"); /* a version, or @plt */
	if (length > MANGLED_LIMIT)
		return NULL;
	bare = g_strndup(name, length);
	text = g_string_sized_new(length);
	if (!demangle_into(text, bare, options))
		return NULL;
	if (strcmp(name + length, "@plt") == 0)
		g_string_append(text, "@plt");
	return g_string_free(g_steal_pointer(&text), FALSE);
}

char *demangle(const char *name)
{
	return demangle_with(name, DMGL_NO_OPTS);
}

char *demangle_signature(const char *name)
{
	return demangle_with(name, DMGL_PARAMS);
}
