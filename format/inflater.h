/*
 * Decompresses records ahead of the reader, on other threads.
 *
 * perf writes one zstd frame across all of its compressed records, so one thread must decode them in turn. Where each
 * record is a whole frame, as rec writes them, every core helps. Records inside may straddle the records around them.
 */
#pragma once

#include "format/source.h"

/** What one compressed record, of at most 64 KB, may expand to: a ratio of 4096, far above any real recording's. */
#define INFLATED_MAX_SIZE (256 << 20)

struct inflater;

/** Takes over the reading of @source, from the record at the start of its window. */
struct inflater *inflater_create(struct source *source, bool swapped);
void inflater_destroy(struct inflater *inflater);

/** The window that inflater_fill() fills: decompressed records, or one record of the file itself. */
struct window *inflater_window(struct inflater *inflater);

/**
 * Move on to the next window. What is left of the present one is the start of a record, and is carried over.
 * A compressed record is handed on too, just before its contents. False at the end; @error is set if that is damage.
 */
bool inflater_fill(struct inflater *inflater, GError **error);
