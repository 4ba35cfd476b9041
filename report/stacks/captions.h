/*
 * A caption is what a frame is called in a picture of stacks. Unlike labels, captions belong to no profile, and all
 * the nameless code of one object shares one, "[libc.so.6]", so that its stacks merge.
 */
#pragma once

#include "report/model/labels.h"

typedef uint32_t caption_id; /* dense */

/** The flame graph's script relies on this order. */
enum caption_kind {
	CAPTION_USER,
	CAPTION_KERNEL,
	CAPTION_JIT,
	CAPTION_INLINE,
	CAPTION_OTHER, /* a command, [cut] or [unknown] */
	CAPTION_KIND_COUNT
};

struct caption {
	const char *name;	     /* escaped */
	const struct object *object; /* the first that it was seen in, or NULL */
	enum caption_kind kind;
	caption_id id;
};

/** When two frames are the same. */
enum caption_match {
	MATCH_EXACTLY,	    /* name, kind and the object's name */
	MATCH_BY_NAME,	    /* for formats that have only names */
	MATCH_ACROSS_BUILDS /* by stable_name(), and whether it is the kernel's */
};

struct captions;

/** The objects of its captions must outlive it. */
struct captions *captions_create(enum caption_match match);
void captions_destroy(struct captions *captions);
DEFINE_OWNED(captions)

caption_id captions_add_command(struct captions *captions, const char *comm);

/** The caption of every label, by label_id. The caller frees it. */
caption_id *captions_add_labels(struct captions *captions, struct labels *labels);

size_t captions_count(const struct captions *captions);
const struct caption *captions_at(const struct captions *captions, caption_id id);

/** "Kernel" and so on. */
const char *caption_kind_name(enum caption_kind kind);
