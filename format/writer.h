/*
 * Writes a recording that old and new perf both read, in the host's byte order.
 *
 * A file is valid from writer_create() on: it reads up to the last checkpoint, whenever the writer dies.
 * The first failure sticks. Later records are dropped, and the file stays as it was at the last checkpoint.
 */
#pragma once

#include "format/record.h"

struct writer;

struct writer_opts {
	bool pipe;	      /* the pipe format, which needs no seeking */
	int zstd_level;	      /* 0 for none */
	bool features_follow; /* some of our own features will be set after the records have begun */
};

/**
 * Write the events, their ids and the features that @header has so far. EVENT_DESC, GROUP_DESC and COMPRESSED are
 * the writer's own. @header must outlive the writer and @fd stays the caller's; a file must be empty.
 */
struct writer *writer_create(int fd, const struct header *header, const struct writer_opts *opts, GError **error);
void writer_destroy(struct writer *writer);
DEFINE_OWNED(writer)

/** Append whole records. */
void writer_add(struct writer *writer, const void *records, size_t size);

/** Mark a round (see format/order.h), unless it is empty. Records that are in time order may be marked anywhere. */
void writer_end_round(struct writer *writer);

/** Add or replace a feature; takes @payload. It reaches a file with the next checkpoint, or if large at the end. */
void writer_set_feature(struct writer *writer, enum feature feature, GBytes *payload);

/** Make all that was added readable. Cheap enough for several times a second. Reports any failure since the last. */
bool writer_checkpoint(struct writer *writer, GError **error);

/** End the records. writer_set_feature() and writer_finish() may be called again, to add features to a whole file. */
bool writer_finish(struct writer *writer, GError **error);

/** Bytes written or waiting to be. */
uint64_t writer_size(const struct writer *writer);
