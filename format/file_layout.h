/* The start of a recording, and in the file form the events and features that it points to. */
#pragma once

#include "format/header.h"

#define FILE_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" from a little-endian writer */
#define FILE_HEADER_SIZE 104
#define PIPE_HEADER_SIZE 16
#define SECTION_SIZE 16

/** A recording with more events is refused. perf's own limit is the number of descriptors it may open. */
#define EVENTS_MAX 65536

struct file_section {
	uint64_t offset, size;
};

struct file_layout {
	struct file_section data; /* the size is 0 if the recorder never wrote it */
	GError *damage;		  /* in the features, without which the records still read */
};

/** Check the magic in the first PIPE_HEADER_SIZE bytes, set the byte order, and tell the two forms apart. */
bool file_layout_identify(struct span start, struct header *header, bool *is_pipe, GError **error);

/** Fill @header from a recording in the file form. The feature payloads are parts of @file. */
bool file_layout_read(GBytes *file, struct header *header, struct file_layout *layout, GError **error);

/** Add the event whose attr, led by its own size, is next in @cursor. NULL if it is damaged. */
struct event *file_layout_read_event(struct cursor *cursor, struct header *header);
