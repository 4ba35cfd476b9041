/*
 * Reads any recording: file, pipe or directory, compressed or not, in either byte order.
 *
 * Records come in time order. Those that only describe the recording (attrs and features in a pipe) are applied to
 * the header before they are handed on. Memory follows the length of a round, not of the file.
 */
#pragma once

#include "format/sample.h"

struct reader;

struct reader_opts {
	bool file_order;     /* deliver records as they lie in the file */
	bool await_features; /* spool a true pipe that announces features at its end, so as to have them first */
};

/** "-" is standard input. @opts may be NULL. In a pipe, this reads on until the events are known. */
struct reader *reader_open(const char *path, const struct reader_opts *opts, GError **error);
/** Takes @fd. @name is for messages. */
struct reader *reader_open_fd(int fd, const char *name, const struct reader_opts *opts, GError **error);
/** Keeps a reference to @bytes. */
struct reader *reader_open_bytes(GBytes *bytes, const char *name, const struct reader_opts *opts, GError **error);
void reader_destroy(struct reader *reader);
DEFINE_OWNED(reader)

const struct header *reader_header(const struct reader *reader);

/** Before the first record: see order_relax(). */
void reader_relax_order(struct reader *reader);

/** The next record, valid until the next call; NULL at the end, or where damage begins. */
const struct record *reader_next(struct reader *reader);

/** Stop at @record, whose body a decoder has refused: the rest counts as damaged. */
void reader_reject(struct reader *reader, const struct record *record);

/** What was skipped, and why the records ended, is known once reader_next() has returned NULL. */
struct reader_status {
	const char *name;
	bool is_pipe;			    /* by format, wherever it is stored */
	bool unfinished;		    /* its recorder was killed before it wrote the header */
	GError *damage;			    /* why the records ended early, with the file and the offset; or NULL */
	uint64_t data_offset, data_size;    /* the size is 0 if unknown */
	uint64_t bytes_read;		    /* roughly, until the end */
	uint64_t counts[RECORD_TYPE_COUNT]; /* records read so far, by type */
	uint64_t unknown_records;	    /* of other types, or of no event of this recording */
	uint64_t aux_bytes;		    /* hardware trace data that was skipped */
};
const struct reader_status *reader_status(const struct reader *reader);
