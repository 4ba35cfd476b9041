/* One function as source lines and instructions, each with its samples: what `rep annotate` and the browser show. */
#pragma once

#include "report/model/labels.h"

/** All zero is the default. */
struct annotation_opts {
	GPtrArray *source_prefixes; /* "OLD=NEW"; or NULL */
	bool no_source;
	bool intel_syntax;
	bool raw_bytes; /* put an instruction's bytes before it */
};

/** Fills a struct annotation_opts. */
extern const struct cli_option annotation_options[];

void annotation_opts_deinit(struct annotation_opts *opts);

enum annotation_kind {
	ANNOTATION_SOURCE, /* heads the instructions that follow; a line whose code is scattered comes several times */
	ANNOTATION_INSTRUCTION
};

struct annotation_line {
	enum annotation_kind kind;
	char *text;		  /* escaped; empty for a source line whose file was not found */
	uint64_t samples, period; /* of a source line: of all its instructions, wherever they are */
	uint64_t vaddr;		  /* instruction */
	uint64_t target_vaddr;	  /* instruction: where a direct jump or call leads, or 0 */
	char *place;		  /* source: "parse.c:120", escaped */
	bool repeated;		  /* source: it has come before */
};

struct annotation {
	GArray *lines; /* struct annotation_line, by address */
	uint64_t samples, period;
	GPtrArray *notes; /* char *, escaped: sources that are missing, or newer than the build */
};

/** A real function, not an inlined one, with samples of one event. */
struct sampled_function {
	label_id label;
	uint32_t event;
	uint64_t period;
};

/** @function is a real one, not inlined, of @object. Fails, saying why, where its code cannot be had. */
struct annotation *annotation_create(const struct profile *profile, uint32_t event, const struct object *object,
				     const struct function *function, const struct annotation_opts *opts,
				     GError **error);
void annotation_destroy(struct annotation *annotation);
DEFINE_OWNED(annotation)

static inline double annotation_percent(const struct annotation *annotation, const struct annotation_line *line)
{
	return annotation->period ? 100.0 * line->period / annotation->period : 0;
}
