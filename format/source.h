/* The bytes of one file or pipe, a window at a time. A mapped window's pages are given back with its last reference. */
#pragma once

#include "format/order.h"

struct source {
	struct window window; /* what is at hand and not yet consumed */
	GBytes *whole;	      /* the mapped file or the caller's bytes; NULL for a pipe */
	bool mapped;
	uint64_t whole_offset; /* where `whole` starts in the input */
	uint64_t end_offset;   /* where to stop */
	int fd;		       /* a pipe's, else -1 */
	size_t pipe_room;      /* free bytes behind the window in its block */
};

/** Takes @fd. */
bool source_init_fd(struct source *source, int fd, GError **error);
void source_init_bytes(struct source *source, GBytes *bytes);
void source_deinit(struct source *source);

/** Read only this part of the whole, which is cut to what exists. */
void source_select(struct source *source, uint64_t offset, uint64_t size);

/** Make the window hold at least @size bytes. False if the input ends before that; @error is set only if it failed. */
bool source_fill(struct source *source, uint64_t size, GError **error);

/** Make the window start with a whole record, and return its extent; 0 if no whole record follows. */
size_t source_fill_record(struct source *source, bool swapped, GError **error);

/**
 * Like source_fill_record(), for the record at ahead->offset, which lies at or behind the start of the source's own
 * window. Nothing is consumed. @ahead borrows its bytes until the next call.
 */
size_t source_peek_record(struct source *source, struct window *ahead, bool swapped, GError **error);

/** Copy the rest of a pipe to an unnamed temporary file, and go on from there. */
bool source_spool(struct source *source, GError **error);

/** Give back the pages of what was consumed from the window. They come back from the page cache if they are used. */
void source_drop_pages(const struct source *source);
