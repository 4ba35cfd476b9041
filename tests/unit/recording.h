/* Small recordings made in memory, for the tests of format/ and common/machine. */
#pragma once

#include "format/reader.h"
#include "format/writer.h"

#define TEST_EVENT_ID 100

/** One cpu-clock event with @sample_type, and the id TEST_EVENT_ID. */
struct header *test_header_create(uint64_t sample_type);

/** The bytes that the writer makes of @records. Without @finish they end at a checkpoint, as after a kill. */
GBytes *test_recording_write(const struct header *header, const GByteArray *records, const struct writer_opts *opts,
			     bool finish);

GBytes *test_read_descriptor(int fd);
