/* What every view of rep starts from: the shared options, the recordings they name, and the means to name code. */
#pragma once

#include "common/cli/options.h"
#include "common/symbols/symbolizer.h"
#include "format/reader.h"

struct filter_opts {
	GPtrArray *comms, *dsos, *symbols, *pids, *tids; /* char *; NULL passes all */
	GArray *cpus;
	const char *time;
};

/** All zero is the default. */
struct input_opts {
	GPtrArray *paths; /* -i; perf.data if there is none */
	bool quiet;
	struct finder_opts finder;
	const char *kallsyms, *vmlinux;
	enum cli_choice demangle, inlines;
	const char *unwinder;
	bool join_stacks;
	bool limits_stacks;
	unsigned max_stack; /* 0 without a limit too */
	bool wall;
	struct filter_opts filter;
};

/** Fills a struct input_opts: -i, where names come from, unwinding and the filters. */
extern const struct cli_option input_options[];

void input_opts_deinit(struct input_opts *opts);

/** Fails if writing @path would destroy one of the recordings. NULL and "-" are standard output. */
bool inputs_allow_output(const struct input_opts *opts, const char *path, GError **error);

/** One recording. An archive holds one or more. */
struct input {
	char *name;
	char *path;    /* or NULL, and then: */
	GBytes *bytes; /* the recording, out of an archive */
};

/** Standard input and named pipes cannot. */
bool input_can_be_reread(const struct input *input);

struct inputs {
	const struct input_opts *opts;
	GPtrArray *list; /* struct input */
	struct object_table *objects;
	struct finder *finder;
	struct symbolizer *symbolizer;
	struct rule_reader *rules;
	struct reader *peeked;
	bool borrows; /* its means to name code */
};

/** @opts must outlive it. */
struct inputs *inputs_create(const struct input_opts *opts, GError **error);
/** Other recordings, named by the same means, so that no binary is read twice. @first must outlive it. */
struct inputs *inputs_create_beside(const struct inputs *first, const struct input_opts *opts, GError **error);
void inputs_destroy(struct inputs *inputs);
DEFINE_OWNED(inputs)

/** The header of the first recording, for a view whose options depend on it. The next inputs_open() reuses it. */
const struct header *inputs_peek(struct inputs *inputs, GError **error);

/** The bare records of one recording, for commands that need no machine. @opts may be NULL. */
struct reader *inputs_open(struct inputs *inputs, size_t index, const struct reader_opts *opts, GError **error);

/** @wanted, less what --no-inline leaves out. */
static inline enum symbol_detail inputs_detail(const struct inputs *inputs, enum symbol_detail wanted)
{
	return wanted == DETAIL_INLINES && inputs->opts->inlines == CHOICE_NO ? DETAIL_FUNCTION : wanted;
}
