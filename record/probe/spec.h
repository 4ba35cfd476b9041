/*
 * What the user asks for, in perf probe's syntax:
 *
 *	[[GROUP:]EVENT=] FUNCTION[@FILE][:LINE | +OFFSET | %return | ;PATTERN] [ARGUMENT...]
 *	[[GROUP:]EVENT=] FILE:LINE | FILE;PATTERN | 0xADDRESS | %[PROVIDER:]MARKER  [ARGUMENT...]
 *	ARGUMENT is [NAME=]EXPRESSION[:TYPE][@user]
 *
 * "::" belongs to a name. Any other special character does so behind a backslash or within double quotes.
 */
#pragma once

#include "format/error.h"
#include "format/scope.h"

#include <stdint.h>

struct argument_spec {
	char *name, *type; /* either may be NULL */
	char *expression;
	bool in_user_memory;
};

struct probe_spec {
	char *place;	     /* as typed, for messages */
	char *group, *event; /* NULL to choose */
	char *function;	     /* may have wildcards */
	char *file;	     /* the end of a source file's path */
	char *line_pattern;  /* for the text of source lines */
	char *provider, *marker;
	bool has_lines;
	unsigned first_line, last_line; /* from the function's first line, if there is a function */
	bool has_address;
	uint64_t offset; /* into the function, or the address */
	bool is_return;
	GArray *arguments; /* struct argument_spec */
};

struct probe_spec *probe_spec_parse(const char *text, GError **error);

/** For --line: FUNCTION[@FILE] or FILE, then perhaps :FIRST, :FIRST+COUNT or :FIRST-LAST. */
struct probe_spec *probe_spec_parse_lines(const char *text, GError **error);

void probe_spec_destroy(struct probe_spec *spec);
DEFINE_OWNED(probe_spec)

#define EVENT_NAME_MAX 63

/** Whether the kernel takes @name for a group, an event or an argument. */
bool is_identifier(const char *name);
