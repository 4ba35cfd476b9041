/* The options that choose or change a profile's rows by the names in their stacks. */
#pragma once

#include "report/model/labels.h"

struct focus_opts {
	const char *parents; /* a regular expression, for the parent key */
	const char *leaves;  /* another: these functions take the place of all that they call */
	bool only_with_parent, only_named;
};

/** Checks a regular expression, and stores it as a const char *. */
cli_parser focus_parse_pattern;

struct focus;

/** NULL if @opts asks for nothing. Both must outlive it. */
struct focus *focus_create(const struct focus_opts *opts, struct labels *labels);
void focus_destroy(struct focus *focus);
DEFINE_OWNED(focus)

struct focused {
	location_id ip;
	struct stack stack; /* valid until the next call */
	label_id parent;    /* the innermost function on the stack that is one of `parents`, or NO_ID */
};

enum focus_verdict {
	FOCUS_SHOWN,
	FOCUS_HIDDEN, /* it still counts in the total */
	FOCUS_DROPPED
};

/** @focused comes with a row's own ip and stack. */
enum focus_verdict focus_apply(struct focus *focus, struct focused *focused);
