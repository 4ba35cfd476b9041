/*
 * Where a view's text goes: standard output, the pager or a file.
 *
 * Append to `text` with common/cli/text.h or any GString function, and end each line with output_end_line().
 * The first failed write sticks, and output_finish() reports it. A reader that has left is no failure.
 */
#pragma once

#include "common/cli/text.h"
#include "format/error.h"
#include "format/scope.h"

#define OUTPUT_BLOCK_SIZE (128 << 10)

#define COLOUR_RED "\033[31m"
#define COLOUR_GREEN "\033[32m"
#define COLOUR_BOLD "\033[1m"
#define COLOUR_RESET "\033[m"

/** The shares, in percent, from which a row is red or green, as in perf. */
#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5

/** False if NO_COLOR is set or the terminal is dumb. */
bool colour_is_wanted(void);

struct output {
	GString *text;	  /* what waits to be written */
	bool colour;	  /* a terminal shows it, and NO_COLOR is not set */
	bool is_terminal; /* directly or through the pager */
	bool closed;	  /* nothing more can be written, so the view may stop */

	void (*divert)(struct output *output); /* if set, it empties `text`, and nothing below is used */
	char *path;
	int fd;
	int write_errno;
	bool may_page;
	GPid pager;
	int64_t writing_us;
	struct relay *relay; /* once writing has proved to take time */
	GString *spare;
	int relay_errno;
};

/** Standard output. On a terminal, text longer than the screen goes to $PERF_PAGER, $PAGER or less. */
struct output *output_create(void);
/** A file, which is emptied; output_create() if @path is NULL or "-". */
struct output *output_open(const char *path, GError **error);
/** Drops what has not been written, and waits for the pager. */
void output_destroy(struct output *output);
DEFINE_OWNED(output)

/** When it returns, all text has been written. */
void output_flush(struct output *output);

/** The slow half of output_drain(). */
void output_send(struct output *output);

/** Write if enough has gathered. It empties `text`, so keep no position in it across the call. */
static inline void output_drain(struct output *output)
{
	if (G_UNLIKELY(output->text->len >= OUTPUT_BLOCK_SIZE))
		output_send(output);
}

static inline void output_end_line(struct output *output)
{
	text_char(output->text, '\n');
	output_drain(output);
}

/** For headings and other text that is not made per sample. */
void output_printf(struct output *output, const char *format, ...) G_GNUC_PRINTF(2, 3);

/** Append a COLOUR_ sequence, if this output has colour. */
static inline void output_colour(struct output *output, const char *sequence)
{
	if (output->colour)
		text_string(output->text, sequence);
}

/** Write the rest and wait for the pager. Say closing messages after this, so that the pager does not hide them. */
bool output_finish(struct output *output, GError **error);
