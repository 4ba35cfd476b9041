/* The probes that the kernel knows: its kprobe_events and uprobe_events files. */
#pragma once

#include "format/error.h"

/** One line of those files. Several with one name make one event. */
struct definition {
	bool is_return;
	char *group, *event;
	char *path;	 /* of the program; NULL for a kernel probe */
	char *place;	 /* "0x1139", or "module:symbol+8" */
	char *arguments; /* each led by a blank */

	/* Not in the line. */
	char *function;	   /* "parse+4", or NULL */
	char *usual_group; /* the one it would have, had none been forced; or NULL */
	bool is_optional;  /* a wildcard matched it, and the kernel may refuse it */
};

/** An empty list of struct definition, which owns their strings. */
GArray *definitions_create(void);

static inline struct definition *definition_at(const GArray *definitions, size_t index)
{
	return &g_array_index(definitions, struct definition, index);
}

/* Free what these return. */
/** "group:event" */
char *definition_name(const struct definition *definition);
char *definition_line(const struct definition *definition);
/** The line that removes its whole event. */
char *definition_removal_line(const struct definition *definition);

/** All that are defined, by anyone. */
GArray *registry_read(GError **error);

/** The file that @definition belongs in, open for writing; or -1. */
int registry_open(const struct definition *definition, GError **error);

/** Add all of @definitions or none. Optional ones that the kernel refuses are dropped from the list, and reported. */
bool registry_add(GArray *definitions, GError **error);

/** Remove the event of @definition, with all its probes. One that is gone already is no failure. */
bool registry_remove(const struct definition *definition, GError **error);
