/*
 * The grammar of -e, without any knowledge of this machine.
 *
 *	list	clause [, clause]...
 *	clause	phrase | [NAME]{phrase [, phrase]...}[:MODIFIERS]
 *	phrase	NAME[:MODIFIERS] | NAME/[term [, term]...]/[[:]MODIFIERS]
 *	term	KEY[=VALUE]
 */
#pragma once

#include "format/error.h"

#include <stdint.h>

#define MODIFIER_LETTERS "ukhpPGHSDIWebRX"

struct term {
	char *key;
	char *value; /* NULL for a bare key */
};

enum phrase_kind {
	PHRASE_NAMED,
	PHRASE_BREAKPOINT, /* mem:ADDR[/SIZE][:ACCESS] */
	PHRASE_PROGRAM,	   /* the path of a .c or .o file */
	PHRASE_PROBE,	   /* uprobe: or kprobe:, with neither terms nor modifiers */
};

struct phrase {
	enum phrase_kind kind;
	char *text; /* all of it, as typed */
	char *name;
	GPtrArray *terms; /* struct term; NULL without the slashes */
	char *modifiers;
};

struct clause {
	GPtrArray *phrases; /* struct phrase */
	bool is_group;
	char *group_name; /* or NULL */
	char *modifiers;
};

/** The clauses of @text. */
GPtrArray *syntax_parse(const char *text, GError **error);

/** The terms of @text, which has no slashes around it. */
GPtrArray *syntax_parse_terms(const char *text, GError **error);

/** The value as a number, decimal or 0x; 1 for a bare key. */
bool term_number(const struct term *term, uint64_t *number, GError **error);
